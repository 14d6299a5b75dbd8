// Only a file's owner may change its mode or set its times. Each call here is made as usual, and
// goes to the keeper only after the kernel has refused it, so the agent's own files cost nothing
// more.
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include <cerrno>
#include <cstring>

#include "inside/preload/keeper_client.h"
#include "inside/preload/layer_ids.h"
#include "inside/preload/next.h"

namespace agentuser::inside::preload {
namespace {

/// A file, as the calls that end in "at" name one. With no path it is `directory` itself.
struct Target {
  int directory = AT_FDCWD;
  const char* path = nullptr;
  int flags = 0;
};

/// Returns `result` unless it is a refusal. Then `fill` completes a request from the file's status,
/// or returns false to leave it at that.
template <typename Fill>
int after_refusal(int result, const Target& target, const Fill& fill) {
  // Setting the times to the present takes the right to write, so that fails with EACCES.
  if (result == 0 || (errno != EPERM && errno != EACCES)) return result;
  const int refusal = errno;
  const bool has_path = target.path != nullptr && target.path[0] != '\0';
  const int follow = (target.flags & AT_SYMLINK_NOFOLLOW) != 0 ? O_NOFOLLOW : 0;
  const int file = has_path ? ::openat(target.directory, target.path, O_PATH | O_CLOEXEC | follow)
                            : target.directory;
  struct stat status {};
  PathBuffer buffer;  // NOLINT(*-member-init): filled by the kernel
  FileRequest request;
  int error = refusal;
  if (::fstat(file, &status) == 0 && status.st_uid != ::geteuid() && fill(request, status)) {
    request.inode = status.st_ino;
    error = ask_keeper(request, path_of_descriptor(file, buffer)) == 0 ? 0 : refusal;
  }
  if (has_path && file >= 0) ::close(file);
  errno = error;
  return error == 0 ? 0 : -1;
}

template <typename Call>
int set_mode(const Call& call, const Target& target, mode_t mode) {
  const int result = without_refused_bits(call, mode);
  return after_refusal(result, target, [&](FileRequest& request, const struct stat& /*status*/) {
    request = {.action = FileAction::kSetMode, .mode = mode & 07777};
    return true;
  });
}

timespec as_timespec(const timespec& time) { return time; }
timespec as_timespec(const timeval& time) { return {time.tv_sec, time.tv_usec * 1000}; }

template <typename Time>
int set_times(int result, const Target& target, const Time* times) {
  return after_refusal(result, target, [&](FileRequest& request, const struct stat& /*status*/) {
    constexpr timespec kNow{0, UTIME_NOW};
    const timespec accessed = times != nullptr ? as_timespec(times[0]) : kNow;
    const timespec modified = times != nullptr ? as_timespec(times[1]) : kNow;
    request = {.action = FileAction::kSetTimes,
               .times = {accessed.tv_sec, accessed.tv_nsec, modified.tv_sec, modified.tv_nsec}};
    return true;
  });
}

/// It changes nothing, and so only asks whether the file is one that the agent may change.
constexpr FileRequest kNoChange{.action = FileAction::kSetTimes,
                                .times = {0, UTIME_OMIT, 0, UTIME_OMIT}};

/// `rsync -a` and `chown -R $USER` give a file to the caller. One that the two share needs no
/// giving, and root inside could give it to nobody else.
template <typename Call>
int set_owner(const Call& call, const Target& target, uid_t user, gid_t group) {
  const int result = to_possible_owner(call, user, group);
  return after_refusal(result, target, [&](FileRequest& request, const struct stat& status) {
    request = kNoChange;
    if (is_root_inside()) return true;
    return (user == static_cast<uid_t>(-1) || user == ::geteuid() || user == status.st_uid) &&
           (group == static_cast<gid_t>(-1) || group == ::getegid() || group == status.st_gid);
  });
}

/// `cp -p` and its like set a mode by writing a whole ACL, or by removing one. The keeper owns the
/// entries of a shared file, so only the mode is taken from it. An ACL that names anybody besides
/// the owner and the agent is still refused.
int set_acl(int result, const Target& target, const char* name, const void* value,
            std::size_t size) {
  if (result == 0 || errno != EPERM) return result;
  const bool is_access = std::strcmp(name, "system.posix_acl_access") == 0;
  if (!is_access && std::strcmp(name, "system.posix_acl_default") != 0) return result;
  return after_refusal(result, target, [&](FileRequest& request, const struct stat& status) {
    mode_t mode = 0;
    posix_acl_xattr_entry entry{};
    for (std::size_t at = sizeof(posix_acl_xattr_header); at + sizeof entry <= size;
         at += sizeof entry) {
      std::memcpy(&entry, static_cast<const char*>(value) + at, sizeof entry);
      const mode_t rights = entry.e_perm & 7U;
      if (entry.e_tag == ACL_GROUP ||
          (entry.e_tag == ACL_USER && entry.e_id != status.st_uid && entry.e_id != ::geteuid()))
        return false;
      if (entry.e_tag == ACL_USER_OBJ) mode |= rights << 6U;
      if (entry.e_tag == ACL_GROUP_OBJ) mode |= rights << 3U;
      if (entry.e_tag == ACL_MASK) mode &= rights << 3U | 0707;
      if (entry.e_tag == ACL_OTHER) mode |= rights;
    }
    request =
        is_access && size > sizeof(posix_acl_xattr_header)
            ? FileRequest{.action = FileAction::kSetMode, .mode = mode | (status.st_mode & 07000)}
            : kNoChange;
    return true;
  });
}

}  // namespace
}  // namespace agentuser::inside::preload

using agentuser::inside::preload::set_acl;
using agentuser::inside::preload::set_mode;
using agentuser::inside::preload::set_owner;
using agentuser::inside::preload::set_times;
using agentuser::inside::preload::set_without_unmapped_ids;

AGENTUSER_EXPORT int chown(const char* path, uid_t user, gid_t group) noexcept {
  return set_owner([&](uid_t to, gid_t in) { return AGENTUSER_NEXT(chown)(path, to, in); },
                   {AT_FDCWD, path}, user, group);
}

AGENTUSER_EXPORT int lchown(const char* path, uid_t user, gid_t group) noexcept {
  return set_owner([&](uid_t to, gid_t in) { return AGENTUSER_NEXT(lchown)(path, to, in); },
                   {AT_FDCWD, path, AT_SYMLINK_NOFOLLOW}, user, group);
}

AGENTUSER_EXPORT int fchown(int file, uid_t user, gid_t group) noexcept {
  return set_owner([&](uid_t to, gid_t in) { return AGENTUSER_NEXT(fchown)(file, to, in); }, {file},
                   user, group);
}

AGENTUSER_EXPORT int fchownat(int directory, const char* path, uid_t user, gid_t group,
                              int flags) noexcept {
  return set_owner(
      [&](uid_t to, gid_t in) { return AGENTUSER_NEXT(fchownat)(directory, path, to, in, flags); },
      {directory, path, flags}, user, group);
}

AGENTUSER_EXPORT int chmod(const char* path, mode_t mode) noexcept {
  return set_mode([&](mode_t bits) { return AGENTUSER_NEXT(chmod)(path, bits); }, {AT_FDCWD, path},
                  mode);
}

AGENTUSER_EXPORT int lchmod(const char* path, mode_t mode) noexcept {
  return set_mode([&](mode_t bits) { return AGENTUSER_NEXT(lchmod)(path, bits); },
                  {AT_FDCWD, path, AT_SYMLINK_NOFOLLOW}, mode);
}

AGENTUSER_EXPORT int fchmod(int file, mode_t mode) noexcept {
  return set_mode([&](mode_t bits) { return AGENTUSER_NEXT(fchmod)(file, bits); }, {file}, mode);
}

AGENTUSER_EXPORT int fchmodat(int directory, const char* path, mode_t mode, int flags) noexcept {
  return set_mode(
      [&](mode_t bits) { return AGENTUSER_NEXT(fchmodat)(directory, path, bits, flags); },
      {directory, path, flags}, mode);
}

AGENTUSER_EXPORT int utimensat(int directory, const char* path, const timespec times[2],
                               int flags) noexcept {
  return set_times(AGENTUSER_NEXT(utimensat)(directory, path, times, flags),
                   {directory, path, flags}, times);
}

AGENTUSER_EXPORT int futimens(int file, const timespec times[2]) noexcept {
  return set_times(AGENTUSER_NEXT(futimens)(file, times), {file}, times);
}

AGENTUSER_EXPORT int utimes(const char* path, const timeval times[2]) noexcept {
  return set_times(AGENTUSER_NEXT(utimes)(path, times), {AT_FDCWD, path}, times);
}

AGENTUSER_EXPORT int lutimes(const char* path, const timeval times[2]) noexcept {
  return set_times(AGENTUSER_NEXT(lutimes)(path, times), {AT_FDCWD, path, AT_SYMLINK_NOFOLLOW},
                   times);
}

AGENTUSER_EXPORT int futimes(int file, const timeval times[2]) noexcept {
  return set_times(AGENTUSER_NEXT(futimes)(file, times), {file}, times);
}

AGENTUSER_EXPORT int futimesat(int directory, const char* path, const timeval times[2]) noexcept {
  return set_times(AGENTUSER_NEXT(futimesat)(directory, path, times), {directory, path}, times);
}

AGENTUSER_EXPORT int utime(const char* path, const utimbuf* times) noexcept {
  const utimbuf given = times != nullptr ? *times : utimbuf{};
  const std::array<timespec, 2> both{{{given.actime, 0}, {given.modtime, 0}}};
  return set_times(AGENTUSER_NEXT(utime)(path, times), {AT_FDCWD, path},
                   times != nullptr ? both.data() : nullptr);
}

AGENTUSER_EXPORT int setxattr(const char* path, const char* name, const void* value, size_t size,
                              int flags) noexcept {
  return set_acl(set_without_unmapped_ids(
                     [&](const void* bytes, size_t count) {
                       return AGENTUSER_NEXT(setxattr)(path, name, bytes, count, flags);
                     },
                     name, value, size),
                 {AT_FDCWD, path}, name, value, size);
}

AGENTUSER_EXPORT int lsetxattr(const char* path, const char* name, const void* value, size_t size,
                               int flags) noexcept {
  return set_acl(set_without_unmapped_ids(
                     [&](const void* bytes, size_t count) {
                       return AGENTUSER_NEXT(lsetxattr)(path, name, bytes, count, flags);
                     },
                     name, value, size),
                 {AT_FDCWD, path, AT_SYMLINK_NOFOLLOW}, name, value, size);
}

AGENTUSER_EXPORT int fsetxattr(int file, const char* name, const void* value, size_t size,
                               int flags) noexcept {
  return set_acl(set_without_unmapped_ids(
                     [&](const void* bytes, size_t count) {
                       return AGENTUSER_NEXT(fsetxattr)(file, name, bytes, count, flags);
                     },
                     name, value, size),
                 {file}, name, value, size);
}

AGENTUSER_EXPORT int removexattr(const char* path, const char* name) noexcept {
  return set_acl(AGENTUSER_NEXT(removexattr)(path, name), {AT_FDCWD, path}, name, nullptr, 0);
}

AGENTUSER_EXPORT int fremovexattr(int file, const char* name) noexcept {
  return set_acl(AGENTUSER_NEXT(fremovexattr)(file, name), {file}, name, nullptr, 0);
}
