// The administrator's policy, and how it turns an owner's document into settings.
#pragma once

#include "lib/protocol/config_files.h"
#include "lib/settings/ceiling.h"
#include "lib/settings/settings.h"

namespace agentuser::settings {

/// The defaults are those of a workstation with no policy.
struct Policy {
  /// A document. Its paths may start with "~", which stays until an owner is known.
  Json defaults = Json::object();
  /// The keys of [ceiling], and of each [groups.NAME.ceiling], in their canonical spelling.
  Json ceiling = Json::object();
  std::map<std::string, Json> group_ceilings;
  uid_t first_uid = 65536;
  uid_t last_uid = 99999;
  bool has_own_uid_range = false;
  /// Above what sssd and useradd give out, and below the ids that systemd keeps.
  std::pair<id_t, id_t> root_ids{2013265920, 2147352575};
  /// "http://HOST:PORT".
  std::optional<std::string> upstream_proxy;
  /// What every sandbox is shown, read-only.
  std::vector<std::string> system_expose;
  std::optional<unsigned> running_agents;
  /// In bytes. Zero is "off".
  std::uint64_t free_space = kDefaultFreeSpace;
  /// "FILE:LINE" for each dotted key that a file sets.
  std::map<std::string, std::string> locations;
  /// The files that were read, in order.
  std::vector<std::string> files;

  bool operator==(const Policy&) const = default;
};

/// A later key replaces an earlier one. Throws, with file and line, if a file is invalid.
Policy parse_policy(const ConfigFiles& files);
/// One file, whoever owns it: for checking a policy before it is installed.
Policy read_policy_file(const std::string& path);
/// Lays the text of one more file over `policy`.
void add_policy_text(Policy& policy, std::string_view text, const std::string& file_name);

/// For an owner who is in these Unix groups.
Ceiling ceiling_for(const Policy& policy, const std::vector<std::string>& group_names);
/// The policy's [defaults] with "~" resolved, as apply_edit() takes them.
Json defaults_for(const Policy& policy, const std::string& owner_home);

/// Makes what an agent was lent its defaults, so that neither a new release nor a new default of
/// the policy lends it more.
void keep_granted_loans(Policy& policy, const Json& granted);

struct Machine {
  std::uint64_t memory_bytes = 0;
  /// What "~" means in the policy's [defaults]. If it is empty, those paths are left out.
  std::string owner_home;
};

/// For `create` and `modify`. A default is clamped to the ceiling; a request above it throws
/// (kDenied), naming the key and the file that forbids it. What `before`, the stored document,
/// asked for already is treated as bind_settings() does, so that it does not block other changes.
Settings resolve_settings(const Json& document, const Policy& policy, const Ceiling& ceiling,
                          const Machine& machine, const Json& before = Json::object());
/// For an agent that exists, under a policy that may have changed. Clamps limits and lifetime, and
/// drops local addresses and ports that are no longer permitted. Throws (kDenied) only for what has
/// no smaller form: a network mode, `gpu`, `root` or `user_namespaces`. Neither function checks the
/// owner's paths against the ceiling's roots: that takes opening them.
Settings bind_settings(const Json& document, const Policy& policy, const Ceiling& ceiling,
                       const Machine& machine);

}  // namespace agentuser::settings
