// An open file in a shared tree. Every check and change goes through its descriptor, so renaming
// or replacing the path meanwhile cannot redirect them.
#pragma once

#include <dirent.h>

#include <array>
#include <compare>
#include <cstdint>

#include "lib/base/fd.h"
#include "lib/tree/acl.h"

namespace agentuser::tree {

inline constexpr char kAccessAclName[] = "system.posix_acl_access";

/// Survives a rename and a reboot. The birth time tells a reused inode number apart.
struct FileId {
  std::uint64_t inode = 0;
  std::uint64_t birth = 0;

  [[nodiscard]] std::string str() const;
  auto operator<=>(const FileId&) const = default;  // NOLINT(*-use-nullptr): false alarm
};

class Inode {
 public:
  /// Never follows a symlink. A `type` of DT_REG or DT_DIR opens it for reading if that is
  /// allowed, which makes the calls below cheaper. Empty, with errno set, on failure.
  static std::optional<Inode> open(int directory, const std::string& name,
                                   unsigned char type = DT_UNKNOWN);
  /// `descriptors` is where this process sees /proc/self/fd.
  explicit Inode(Fd fd, bool readable = false, const char* descriptors = "/proc/self/fd/");

  [[nodiscard]] int fd() const { return fd_.get(); }
  /// Leads to this very inode, for calls that take no descriptor.
  [[nodiscard]] std::string path() const { return descriptors_ + std::to_string(fd()); }
  [[nodiscard]] mode_t mode() const { return status_.stx_mode; }
  [[nodiscard]] bool is_directory() const { return S_ISDIR(mode()); }
  [[nodiscard]] bool is_regular() const { return S_ISREG(mode()); }
  [[nodiscard]] bool is_symlink() const { return S_ISLNK(mode()); }
  [[nodiscard]] uid_t uid() const { return status_.stx_uid; }
  [[nodiscard]] gid_t gid() const { return status_.stx_gid; }
  [[nodiscard]] unsigned links() const { return status_.stx_nlink; }
  [[nodiscard]] std::uint64_t mount() const { return status_.stx_mnt_id; }
  [[nodiscard]] FileId id() const;
  /// The ctime, in nanoseconds since 1970.
  [[nodiscard]] std::uint64_t changed() const;
  /// Reads the status again, and tells whether the mode or ctime differs.
  bool refresh();

  /// A descriptor to list or read it with. Empty, with errno set, if that is not allowed.
  [[nodiscard]] Fd reopen() const;
  [[nodiscard]] std::string link_target() const;

  [[nodiscard]] Permissions permissions() const;
  /// Writes what differs between the two.
  void set_permissions(const Permissions& from, const Permissions& to) const;

 private:
  Fd fd_;
  bool readable_;
  const char* descriptors_;
  struct statx status_ {};
};

Inode open_or_throw(int directory, const std::string& name);

/// As mount(8) names it.
std::string filesystem_name(const Inode& file);
bool supports_acls(const Inode& file);

/// The files by which PostgreSQL's and GnuPG's data directories are known. Those programs insist on
/// a directory that only their own user can enter.
inline constexpr std::array kPrivateDataMarkers{"PG_VERSION", "private-keys-v1.d", "pubring.gpg",
                                                "pubring.kbx", "trustdb.gpg"};
/// Whether it is such a directory, and closed to other people. The caller must be able to search
/// it.
bool is_private_data(const Inode& file, const Parties& parties);

/// Whether it is a directory that its own user cannot list. The guard could not look into one of
/// the owner's, so in `acl` nothing that the agent does leads to that.
inline bool is_shut_to_its_user(const Inode& file) {
  return file.is_directory() && (file.mode() & (S_IRUSR | S_IXUSR)) != (S_IRUSR | S_IXUSR);
}

enum class PrivateData { kLeft, kShared };
/// Makes the file as shared() wants it, or a private data directory as unshared() does. The caller
/// has the credentials of the file's owner.
void repair(const Inode& file, const Parties& parties,
            PrivateData private_data = PrivateData::kLeft);
/// Lets the directory's owner, and through repair() the other side, rename what is in it.
void unlock_directory(const Inode& directory);

}  // namespace agentuser::tree
