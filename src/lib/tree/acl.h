// The rules for POSIX ACLs, as pure functions on values.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace agentuser::tree {

using Rights = unsigned;
inline constexpr Rights kMayRead = 4;
inline constexpr Rights kMayWrite = 2;
inline constexpr Rights kMayExecute = 1;
inline constexpr Rights kAllRights = 7;

struct Acl {
  Rights user = 0;
  Rights group = 0;
  Rights other = 0;
  std::optional<Rights> mask;
  std::map<id_t, Rights> users;
  std::map<id_t, Rights> groups;

  static Acl from_mode(mode_t mode);
  /// What is left of a group or named entry under the mask.
  [[nodiscard]] Rights effective(Rights entry) const { return entry & mask.value_or(kAllRights); }
  /// The nine bits that stat() shows.
  [[nodiscard]] mode_t mode() const { return user << 6U | mask.value_or(group) << 3U | other; }

  bool operator==(const Acl&) const = default;
};

/// "644", or "644/6,u1000=6" with a mask and named entries.
std::optional<Acl> parse_acl(std::string_view text);

struct Permissions {
  uid_t uid = 0;
  bool directory = false;
  /// The setuid, setgid and sticky bits.
  mode_t special = 0;
  Acl access;
  std::optional<Acl> defaults;

  bool operator==(const Permissions&) const = default;
};

struct Parties {
  uid_t owner = 0;
  uid_t agent = 0;
  /// Other agents, whose entries are found in a git directory that worktrees share.
  std::set<uid_t> peers;
};

bool names_user(const Permissions& file, uid_t uid);
bool names_a_peer(const Permissions& file, const Parties& parties);
/// Whether nobody but the parties can read it.
bool is_private(const Permissions& file, const Parties& parties);

/// Gives the side that does not own the file what its owner has, and nobody else anything more.
/// This is both the first grant and every later repair.
Permissions shared(Permissions file, const Parties& parties);

/// Whether only the parties can do anything with it, apart from `group_rights` for its group.
bool is_closed_to_others(const Permissions& file, const Parties& parties, Rights group_rights);
/// The directory with no entry for any party, so that its mode reads as its own user set it.
Permissions unshared(Permissions directory, const Parties& parties);

/// Undoes shared(): exactly if the file is as it left `original`, and otherwise never wider than
/// the file is now. `parent` is the directory above, already revoked.
Permissions revoked(Permissions file, const std::optional<Permissions>& original,
                    const Permissions& parent, const Parties& parties);

/// What a file of the agent's has once it is the owner's: no setuid or setgid bit, entry or write
/// access that the owner's own new file in `parent` would lack. `parent` is already revoked.
Permissions handed_back(Permissions file, const Permissions& parent, const Parties& parties);

}  // namespace agentuser::tree
