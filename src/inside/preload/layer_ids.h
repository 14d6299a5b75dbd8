// With root inside, a process is in a user namespace that has only the agent's ids and its private
// ones. Each function here makes a call as usual, and repeats it in a form that can work only after
// the kernel has refused it.
#pragma once

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "lib/protocol/layer_places.h"

namespace agentuser::inside::preload {

inline bool is_in_layer() {
  const int error = errno;
  const bool found = ::access(kLayerNotes, F_OK) == 0;
  errno = error;
  return found;
}

/// Uid 0 of a namespace that the agent made for itself is not this root.
inline bool is_root_inside() { return ::geteuid() == 0 && is_in_layer(); }

/// dpkg gives up if it cannot make a file setuid. The bit would do nothing under no_new_privs.
template <typename Call>
int without_refused_bits(const Call& call, mode_t mode) {
  int result = call(mode);
  for (const mode_t bit : {mode_t{S_ISUID}, mode_t{S_ISGID}}) {
    if (result == 0 || errno != EPERM || (mode & bit) == 0 || !is_root_inside()) continue;
    mode &= ~bit;
    result = call(mode);
  }
  return result;
}

/// To root inside, the agent's own uid is 0 and not the number that `id -u` gave (EINVAL). And the
/// project takes no private id (EOVERFLOW), so a file there stays the agent's. Anyone else gets the
/// error that `cp -a` expects.
template <typename Call>
int to_possible_owner(const Call& call, uid_t user, gid_t group) {
  constexpr auto kUnchanged = static_cast<id_t>(-1);
  const int result = call(user, group);
  if (result == 0 || (errno != EINVAL && errno != EOVERFLOW) || !is_in_layer()) return result;
  if (::geteuid() == 0) return call(user == kUnchanged ? user : 0, group == kUnchanged ? group : 0);
  if (errno == EOVERFLOW) errno = EPERM;
  return result;
}

/// Sets an extended attribute through `call`. If the kernel refuses an ACL because it names an id
/// that the layer's namespace does not map, this tries again without those entries. The owner's is
/// one, so `cp -p` could otherwise not write back an ACL that it has read. In the project, the
/// keeper puts that entry back.
template <typename Call>
int set_without_unmapped_ids(const Call& call, const char* name, const void* value,
                             std::size_t size) {
  const int result = call(value, size);
  std::array<char, 1024> kept;  // NOLINT(*-member-init): only what is written is used
  std::size_t length = sizeof(posix_acl_xattr_header);
  if (result == 0 || errno != EINVAL || size <= length || size > kept.size() ||
      std::strstr(name, "system.posix_acl_") != name || !is_in_layer()) {
    return result;
  }
  std::memcpy(kept.data(), value, length);
  posix_acl_xattr_entry entry{};
  for (std::size_t at = length; at + sizeof entry <= size; at += sizeof entry) {
    std::memcpy(&entry, static_cast<const char*>(value) + at, sizeof entry);
    const bool is_named = entry.e_tag == ACL_USER || entry.e_tag == ACL_GROUP;
    if (is_named && entry.e_id == static_cast<id_t>(ACL_UNDEFINED_ID)) continue;
    std::memcpy(&kept[length], &entry, sizeof entry);
    length += sizeof entry;
  }
  return call(kept.data(), length);
}

}  // namespace agentuser::inside::preload
