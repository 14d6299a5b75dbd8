// Who someone is, and acting as them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "lib/base/fields.h"

namespace agentuser::inline base {

struct Identity {
  std::string name;
  uid_t uid = static_cast<uid_t>(-1);
  gid_t gid = static_cast<gid_t>(-1);
  /// Every group, the primary one included.
  std::vector<gid_t> groups;
  std::string home;
  std::string shell;

  AGENTUSER_FIELDS(name, uid, gid, groups, home, shell)
};

/// These ask NSS. Empty means that there is no such entry; a failed lookup throws.
std::optional<Identity> find_user(uid_t uid);
std::optional<Identity> find_user(const std::string& name);
std::optional<gid_t> find_group(const std::string& name);
std::optional<std::string> find_group_name(gid_t gid);

/// Takes the user's ids for good, with no capability left, and reads them back. The process is not
/// dumpable afterwards, so the user cannot trace it or take its descriptors.
void become(const Identity& user);
/// How a root program hands work to an owner's or an agent's program: it becomes `user` for good,
/// and executes `arguments`. Besides the standard descriptors, only those in `kept` stay open. The
/// user cannot trace the program, whose main() must begin with finish_dropping_privilege().
[[noreturn]] void execute_as(const Identity& user, const std::vector<std::string>& arguments,
                             const std::vector<int>& kept = {});
/// Makes the process undumpable, and gives up the marker group that execute_as() left it.
void finish_dropping_privilege();

/// Empties the bounding set, so that no later program can hold a capability.
void drop_bounding_set();
void forbid_new_privileges();

/// While it lives, this thread of a root process opens files with a user's rights and no others.
class FileCredentials {
 public:
  /// kReadAnything keeps CAP_DAC_READ_SEARCH, for steps that can only take access away. The ids
  /// still matter then: a file server looks at nothing else.
  enum class Reach { kUserOnly, kReadAnything };

  explicit FileCredentials(const Identity& user, Reach reach = Reach::kUserOnly);
  FileCredentials(const FileCredentials&) = delete;
  FileCredentials& operator=(const FileCredentials&) = delete;
  ~FileCredentials();

 private:
  void restore() noexcept;

  std::vector<gid_t> saved_groups_;
};

}  // namespace agentuser::inline base
