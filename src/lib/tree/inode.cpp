#include "lib/tree/inode.h"

#include <acl/libacl.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/acl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::tree {
namespace {

struct AclDeleter {
  void operator()(void* object) const { ::acl_free(object); }
};
using NativeAcl = std::unique_ptr<std::remove_pointer_t<acl_t>, AclDeleter>;

constexpr std::array<acl_perm_t, 3> kNativeRights{ACL_READ, ACL_WRITE, ACL_EXECUTE};
static_assert(ACL_READ == kMayRead && ACL_WRITE == kMayWrite && ACL_EXECUTE == kMayExecute);
constexpr mode_t kSpecialBits = S_ISUID | S_ISGID | S_ISVTX;

id_t qualifier_of(acl_entry_t entry) {
  const std::unique_ptr<void, AclDeleter> id(::acl_get_qualifier(entry));
  if (!id) throw_errno("read an ACL");
  return *static_cast<const id_t*>(id.get());
}

/// Empty for a directory that has no default ACL.
std::optional<Acl> from_native(const NativeAcl& native) {
  if (!native) throw_errno("read an ACL");
  std::optional<Acl> acl;
  acl_entry_t entry = nullptr;
  for (int which = ACL_FIRST_ENTRY; ::acl_get_entry(native.get(), which, &entry) == 1;
       which = ACL_NEXT_ENTRY) {
    if (!acl) acl.emplace();
    acl_tag_t tag = ACL_UNDEFINED_TAG;
    acl_permset_t set = nullptr;
    check(::acl_get_tag_type(entry, &tag), "read an ACL");
    check(::acl_get_permset(entry, &set), "read an ACL");
    Rights rights = 0;
    for (const acl_perm_t right : kNativeRights) {
      if (::acl_get_perm(set, right) == 1) rights |= right;
    }
    if (tag == ACL_USER_OBJ) acl->user = rights;
    if (tag == ACL_GROUP_OBJ) acl->group = rights;
    if (tag == ACL_OTHER) acl->other = rights;
    if (tag == ACL_MASK) acl->mask = rights;
    if (tag == ACL_USER) acl->users[qualifier_of(entry)] = rights;
    if (tag == ACL_GROUP) acl->groups[qualifier_of(entry)] = rights;
  }
  return acl;
}

NativeAcl to_native(const Acl& acl) {
  NativeAcl native(::acl_init(static_cast<int>(4 + acl.users.size() + acl.groups.size())));
  if (!native) throw_errno("make an ACL");
  const auto add = [&](acl_tag_t tag, Rights rights, const id_t* id = nullptr) {
    acl_t list = native.release();
    acl_entry_t entry = nullptr;
    const int made = ::acl_create_entry(&list, &entry);
    native.reset(list);
    check(made, "make an ACL");
    check(::acl_set_tag_type(entry, tag), "make an ACL");
    if (id != nullptr) check(::acl_set_qualifier(entry, id), "make an ACL");
    acl_permset_t set = nullptr;
    check(::acl_get_permset(entry, &set), "make an ACL");
    check(::acl_add_perm(set, rights), "make an ACL");
  };
  add(ACL_USER_OBJ, acl.user);
  for (const auto& entry : acl.users) add(ACL_USER, entry.second, &entry.first);
  add(ACL_GROUP_OBJ, acl.group);
  for (const auto& entry : acl.groups) add(ACL_GROUP, entry.second, &entry.first);
  if (acl.mask) add(ACL_MASK, *acl.mask);
  add(ACL_OTHER, acl.other);
  return native;
}

/// A tree has few distinct ACLs, and building one costs as much as setting it.
acl_t cached_native(const Acl& acl) {
  constexpr std::size_t kCacheSize = 16;
  thread_local std::vector<std::pair<Acl, NativeAcl>> cache;
  for (const auto& entry : cache) {
    if (entry.first == acl) return entry.second.get();
  }
  if (cache.size() == kCacheSize) cache.clear();
  return cache.emplace_back(acl, to_native(acl)).second.get();
}

std::uint64_t nanoseconds_of(const statx_timestamp& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U + time.tv_nsec;
}

}  // namespace

std::string FileId::str() const { return fmt::format("{}.{}", inode, birth); }

std::optional<Inode> Inode::open(int directory, const std::string& name, unsigned char type) {
  constexpr int kAlways = O_NOFOLLOW | O_CLOEXEC;
  if (type == DT_REG || type == DT_DIR) {
    // It may have become a FIFO since it was listed.
    Fd file(::openat(directory, name.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | kAlways));
    if (file) return Inode(std::move(file), true);
  }
  Fd file(::openat(directory, name.c_str(), O_PATH | kAlways));
  if (!file) return std::nullopt;
  return Inode(std::move(file));
}

Inode::Inode(Fd fd, bool readable, const char* descriptors)
    : fd_(std::move(fd)), readable_(readable), descriptors_(descriptors) {
  refresh();
}

bool Inode::refresh() {
  const auto before = std::pair(mode(), changed());
  check(::statx(fd(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &status_),
        "examine a file");
  return before != std::pair(mode(), changed());
}

FileId Inode::id() const {
  const bool has_birth = (status_.stx_mask & STATX_BTIME) != 0;
  return {status_.stx_ino, has_birth ? nanoseconds_of(status_.stx_btime) : 0};
}

std::uint64_t Inode::changed() const { return nanoseconds_of(status_.stx_ctime); }

Fd Inode::reopen() const {
  // Going through "." also proves that the directory can be searched.
  if (is_directory()) return Fd(::openat(fd(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return Fd(::open(path().c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

std::string Inode::link_target() const {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = check(::readlinkat(fd(), "", target.data(), target.size()), "read a link");
  return {target.data(), static_cast<std::size_t>(size)};
}

Permissions Inode::permissions() const {
  Permissions file{.uid = uid(),
                   .directory = is_directory(),
                   .special = mode() & kSpecialBits,
                   .access = Acl::from_mode(mode())};
  if (is_symlink()) return file;
  // Most files have no ACL, and libacl would look at each again to make one up from its mode.
  const ssize_t size = readable_ ? ::fgetxattr(fd(), kAccessAclName, nullptr, 0)
                                 : ::getxattr(path().c_str(), kAccessAclName, nullptr, 0);
  if (size < 0 && errno == EOPNOTSUPP) return file;
  if (size >= 0 || errno != ENODATA) {
    const NativeAcl access(readable_ ? ::acl_get_fd(fd())
                                     : ::acl_get_file(path().c_str(), ACL_TYPE_ACCESS));
    file.access = from_native(access).value_or(file.access);
  }
  if (file.directory) {
    file.defaults = from_native(NativeAcl(::acl_get_file(path().c_str(), ACL_TYPE_DEFAULT)));
  }
  return file;
}

void Inode::set_permissions(const Permissions& from, const Permissions& to) const {
  if (is_symlink()) return;
  if (to.special != from.special) {
    check(::chmod(path().c_str(), to.special | from.access.mode()), "change a mode");
  }
  if (to.defaults != from.defaults) {
    check(to.defaults
              ? ::acl_set_file(path().c_str(), ACL_TYPE_DEFAULT, cached_native(*to.defaults))
              : ::acl_delete_def_file(path().c_str()),
          "set a default ACL");
  }
  if (to.access != from.access) {
    acl_t access = cached_native(to.access);
    check(readable_ ? ::acl_set_fd(fd(), access)
                    : ::acl_set_file(path().c_str(), ACL_TYPE_ACCESS, access),
          "set an ACL");
  }
}

Inode open_or_throw(int directory, const std::string& name) {
  auto file = Inode::open(directory, name);
  if (!file) throw_errno("open", name);
  return std::move(*file);
}

bool is_private_data(const Inode& file, const Parties& parties) {
  if (!file.is_directory() || (file.mode() & S_IRWXO) != 0) return false;
  const auto holds = [&](const char* name) {
    struct stat status {};
    return ::fstatat(file.fd(), name, &status, AT_SYMLINK_NOFOLLOW) == 0;
  };
  // The guard does not look into the agent's, so the owner's git must not reach it through a group.
  const Rights group_rights = file.uid() == parties.owner ? kMayRead | kMayExecute : 0;
  return std::ranges::any_of(kPrivateDataMarkers, holds) &&
         is_closed_to_others(file.permissions(), parties, group_rights);
}

void repair(const Inode& file, const Parties& parties, PrivateData private_data) {
  const Permissions now = file.permissions();
  const bool is_left = private_data == PrivateData::kLeft && is_private_data(file, parties);
  file.set_permissions(now, is_left ? unshared(now, parties) : shared(now, parties));
}

void unlock_directory(const Inode& directory) {
  const mode_t kept = directory.mode() & (S_ISGID | S_IRWXG | S_IRWXO);
  check(::chmod(directory.path().c_str(), kept | S_IRWXU), "unlock a directory");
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

bool supports_acls(const Inode& file) {
  return ::getxattr(file.path().c_str(), kAccessAclName, nullptr, 0) >= 0 || errno != EOPNOTSUPP;
}

}  // namespace agentuser::tree
