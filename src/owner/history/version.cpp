#include "owner/history/version.h"

#include <cstring>

#include "lib/base/error.h"

namespace agentuser::owner::history {
namespace {

using PackedVersion = std::array<std::int64_t, 10>;

/// In a shared file, the group bits that stat() shows are the ACL's mask.
mode_t unshared_mode(const tree::Acl& acl) {
  tree::Rights group = acl.effective(acl.group);
  // A chmod has put a bit that no entry has into the mask, and the keeper is about to pass it to
  // the group. It does so only where the ACL names nobody but the owner and the agent.
  if (acl.mask && acl.groups.empty() && acl.users.size() <= 2) {
    tree::Rights spare = *acl.mask;
    for (const auto& entry : acl.users) spare &= ~entry.second;
    group |= spare;
  }
  return acl.user << 6U | group << 3U | acl.other;
}

}  // namespace

Stamp Stamp::of(const struct stat& status) {
  // An agent can give a file any time, so the arithmetic has to be allowed to wrap.
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U +
                                     static_cast<std::uint64_t>(time.tv_nsec));
  };
  return {static_cast<std::int64_t>(status.st_ino), status.st_size, nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

bool have_same_contents(const Version& one, const Version& other) {
  if (one.kind == Kind::kUnstored || other.kind == Kind::kUnstored)
    return one.is_file() && other.is_file() && one.stamp.has_contents_of(other.stamp);
  if (one.is_directory()) return other.is_directory();
  return one.kind == other.kind && one.contents == other.contents;
}

bool are_same(const Version& one, const Version& other) {
  const bool has_mode = one.kind != Kind::kLeftOut && other.kind != Kind::kLeftOut;
  return have_same_contents(one, other) && (!has_mode || one.mode == other.mode);
}

Version describe_file(const tree::Inode& file) {
  const Stamp stamp = Stamp::of(stat_of(file.fd()));
  if (file.is_symlink()) return {.kind = Kind::kSymlink, .stamp = stamp};
  if (!file.is_regular() && !file.is_directory()) return {};
  return {.kind = file.is_regular() ? Kind::kUnstored : Kind::kDirectory,
          .mode = unshared_mode(file.permissions().access),
          .stamp = stamp};
}

void set_mode(tree::Inode& file, mode_t mode) {
  const mode_t special = file.is_directory() ? file.mode() & (S_ISGID | S_ISVTX) : 0;
  check(::chmod(file.path().c_str(), special | mode), "set a mode");
  file.refresh();
  const tree::Permissions now = file.permissions();
  tree::Permissions wanted = now;
  wanted.access.group = mode >> 3U & tree::kAllRights;
  file.set_permissions(now, wanted);
}

std::string pack_version(const Version& version) {
  const Stamp& stamp = version.stamp;
  const PackedVersion numbers{static_cast<std::int64_t>(version.kind),
                              version.mode,
                              version.by_agent ? 1 : 0,
                              version.ignored ? 1 : 0,
                              stamp.inode,
                              stamp.size,
                              stamp.modified,
                              stamp.changed,
                              version.is_vouched ? 1 : 0,
                              version.is_no_ref ? 1 : 0};
  return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers};
}

Version unpack_version(std::int64_t contents, std::string_view packed) {
  PackedVersion numbers{-1};
  if (packed.size() == sizeof numbers) std::memcpy(numbers.data(), packed.data(), sizeof numbers);
  if (numbers[0] < 0 || numbers[0] > static_cast<std::int64_t>(Kind::kLeftOut))
    throw Error("the history is damaged (an entry is malformed)");
  return {static_cast<Kind>(numbers[0]),
          static_cast<mode_t>(numbers[1] & ACCESSPERMS),
          contents,
          numbers[2] != 0,
          numbers[3] != 0,
          {numbers[4], numbers[5], numbers[6], numbers[7]},
          numbers[8] != 0,
          numbers[9] != 0};
}

}  // namespace agentuser::owner::history
