// The package indexes that an owner's package managers download from, passed on without their
// credentials. Presets and messages call an index a registry.
#pragma once

#include "lib/presets/preset.h"
#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

struct IndexUrl {
  /// Without user, password, query or conda token.
  std::string url;
  /// With the port, if there is one.
  std::string host;
  bool had_credentials = false;
  /// Part of the path looks like a token, so the URL cannot be passed on.
  bool is_secret = false;
};

/// Empty unless the text is an http or https URL that is safe to write into a configuration file.
std::optional<IndexUrl> parse_index_url(std::string_view text);

/// The rule that allows HOST or HOST:PORT. Empty for an address or localhost, which may be local,
/// and so are for the owner to allow and the policy to permit.
std::optional<std::string> rule_for_name(const std::string& host);

/// Collects the indexes that one package manager is configured to use.
class PackageIndexes {
 public:
  /// Records an index, and returns the URL to use inside, if there is one.
  std::optional<std::string> add(std::string_view url);
  /// As `add`, for an index that takes the place of the package manager's default.
  std::optional<std::string> replace_default(std::string_view url);
  /// Records that the default index is wanted, and that its address could not be found.
  void mark_default_unknown() { is_unknown_ = true; }
  [[nodiscard]] bool has_replaced_default() const { return is_replaced_; }

  void name_credentials(const presets::Preset& preset, const Omissions& left_out) const;
  /// Adds the hosts to those that the agent may reach.
  void allow(const presets::Preset& preset, const ToolsRequest& request, OwnerTools& tools) const;

 private:
  std::set<std::string> hosts_;
  std::set<std::string> with_credentials_;
  bool is_replaced_ = false;
  bool is_unknown_ = false;
};

void configure_package_manager(const Owner& owner, Carried& carried, presets::RegistryKind kind,
                               PackageIndexes& indexes);

}  // namespace agentuser::owner::toolchains
