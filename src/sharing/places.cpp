#include "sharing/places.h"

#include <grp.h>
#include <pwd.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "base/files.h"
#include "base/locations.h"
#include "base/text.h"
#include "sharing/trees.h"

namespace agentuser {
namespace {

/// Refused with everything in them.
constexpr std::array kSystemTrees{"/bin",   "/boot",  "/dev",    "/etc",         "/lib",
                                  "/lib32", "/lib64", "/libx32", "/proc",        "/run",
                                  "/sbin",  "/sys",   "/usr",    kStateDirectory};
/// Refused, though a project may lie in one.
constexpr std::array kSystemDirectories{"/",        "/media",   "/mnt",       "/opt",
                                        "/srv",     "/tmp",     "/var",       "/var/cache",
                                        "/var/lib", "/var/log", "/var/spool", "/var/tmp"};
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
  // Resolving the others could start an automounter for each.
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

std::optional<std::string> why_reserved(const std::string& path, uid_t holder,
                                        const Identity& owner) {
  const bool removable = is_within(parent_path(parent_path(path)), "/run/media");
  if (std::ranges::count(kSystemDirectories, path) != 0 ||
      (!removable && std::ranges::any_of(
                         kSystemTrees, [&](const char* tree) { return is_within(path, tree); }))) {
    return "it is a system directory";
  }
  const auto homes = known_homes(holder, owner);
  if (std::ranges::count(homes, path) != 0) return "it is a home directory";
  if (path == "/home" ||
      std::ranges::any_of(homes, [&](const auto& home) { return is_within(home, path); })) {
    return "it holds home directories";
  }
  return std::nullopt;
}

bool others_can_write(const Inode& directory, const Identity& owner, const Parties& parties) {
  const Acl acl = directory.permissions().access;
  const auto writes = [&](Rights entry) { return (acl.effective(entry) & kMayWrite) != 0; };
  const auto stranger_writes = [&](const auto& entry) {
    return writes(entry.second) && entry.first != owner.uid && !parties.peers.contains(entry.first);
  };
  const auto group_writes = [&](const auto& entry) {
    return writes(entry.second) && !is_personal_group(entry.first, owner);
  };
  return (acl.other & kMayWrite) != 0 || group_writes(std::pair(directory.gid(), acl.group)) ||
         std::ranges::any_of(acl.users, stranger_writes) ||
         std::ranges::any_of(acl.groups, group_writes);
}

std::string filesystem_name(const Inode& file) {
  const std::string id = std::to_string(file.mount()) + ' ';
  for (const auto& line : split(read_file("/proc/self/mountinfo", 64U << 20U), '\n')) {
    const auto separator = line.find(" - ");
    if (line.starts_with(id) && separator != std::string::npos) {
      return split(line.substr(separator + 3), ' ').front();
    }
  }
  return "unknown";
}

bool is_network_filesystem(const std::string& name) {
  static constexpr std::array kNames{
      "9p",         "afs",  "beegfs", "ceph",   "cifs", "fuse.ceph-fuse", "fuse.glusterfs",
      "fuse.sshfs", "gfs2", "gpfs",   "lustre", "nfs",  "nfs4",           "ocfs2",
      "smb3"};
  return std::ranges::count(kNames, name) != 0;
}

bool supports_acls(const Inode& file) {
  return ::getxattr(file.path().c_str(), kAccessAclName, nullptr, 0) >= 0 || errno != EOPNOTSUPP;
}

bool is_read_only(const Inode& file) {
  struct statvfs status {};
  return ::fstatvfs(file.fd(), &status) == 0 && (status.f_flag & ST_RDONLY) != 0;
}

}  // namespace agentuser
