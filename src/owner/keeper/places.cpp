#include "owner/keeper/places.h"

#include <grp.h>
#include <pwd.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "lib/base/files.h"
#include "lib/base/symlinks.h"
#include "lib/base/system_paths.h"

namespace agentuser::owner::keeper {
namespace {

constexpr uid_t kFirstPersonalUid = 1000;

/// Listing a directory service could take minutes, so beyond /etc/passwd this asks only about the
/// two people concerned.
std::vector<std::string> known_homes(uid_t holder, const Identity& owner) {
  std::vector<std::string> homes{owner.home, "/root"};
  if (holder >= kFirstPersonalUid && holder != owner.uid) {
    if (const auto user = find_user(holder)) homes.push_back(user->home);
  }
  const auto close = [](FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen("/etc/passwd", "re"), close);
  while (const passwd* entry = file ? ::fgetpwent(file.get()) : nullptr) {
    if (entry->pw_uid >= kFirstPersonalUid) homes.emplace_back(entry->pw_dir);
  }
  // Only the owner's home is resolved, since resolving the others could start an automounter for
  // each.
  homes.push_back(resolve_path(owner.home).value_or(owner.home));
  return homes;
}

/// Many systems give each person a group of their own, and a umask that lets it write.
bool is_personal_group(gid_t gid, const Identity& owner) {
  const group* entry = gid == owner.gid ? ::getgrgid(gid) : nullptr;
  if (entry == nullptr || entry->gr_name != owner.name) return false;
  for (char* const* member = entry->gr_mem; *member != nullptr; ++member) {
    if (*member != owner.name) return false;
  }
  return true;
}

}  // namespace

std::optional<Reserved> why_reserved(const std::string& path, uid_t holder, const Identity& owner) {
  const bool removable = is_within(parent_path(parent_path(path)), "/run/media");
  if (is_system_directory(path, kNotSharedWhole) ||
      (!removable && is_in_system_tree(path, kNeverShared))) {
    return Reserved::kSystem;
  }
  const auto homes = known_homes(holder, owner);
  if (std::ranges::count(homes, path) != 0) return Reserved::kHome;
  if (path == "/home" ||
      std::ranges::any_of(homes, [&](const auto& home) { return is_within(home, path); })) {
    return Reserved::kHoldsHomes;
  }
  return std::nullopt;
}

bool others_can_write(const tree::Inode& directory, const Identity& owner,
                      const tree::Parties& parties) {
  const tree::Acl acl = directory.permissions().access;
  const auto writes = [&](tree::Rights entry) {
    return (acl.effective(entry) & tree::kMayWrite) != 0;
  };
  const auto stranger_writes = [&](const auto& entry) {
    return writes(entry.second) && entry.first != owner.uid && !parties.peers.contains(entry.first);
  };
  const auto group_writes = [&](const auto& entry) {
    return writes(entry.second) && !is_personal_group(entry.first, owner);
  };
  return (acl.other & tree::kMayWrite) != 0 ||
         group_writes(std::pair(directory.gid(), acl.group)) ||
         std::ranges::any_of(acl.users, stranger_writes) ||
         std::ranges::any_of(acl.groups, group_writes);
}

bool is_network_filesystem(const std::string& name) {
  static constexpr std::array kNames{
      "9p",         "afs",  "beegfs", "ceph",   "cifs", "fuse.ceph-fuse", "fuse.glusterfs",
      "fuse.sshfs", "gfs2", "gpfs",   "lustre", "nfs",  "nfs4",           "ocfs2",
      "smb3"};
  return std::ranges::count(kNames, name) != 0;
}

bool is_read_only(const tree::Inode& file) {
  struct statvfs status {};
  return ::fstatvfs(file.fd(), &status) == 0 && (status.f_flag & ST_RDONLY) != 0;
}

}  // namespace agentuser::owner::keeper
