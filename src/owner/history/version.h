// What is at one path at one moment.
#pragma once

#include "lib/tree/inode.h"

namespace agentuser::owner::history {

/// Stored by number: add new ones at the end.
enum class Kind {
  kAbsent,
  kFile,
  kDirectory,
  kSymlink,
  /// A file whose contents are not in the store.
  kUnstored,
  /// A directory that is not looked into, such as one that git ignores.
  kLeftOut,
};

/// Tells cheaply that a file is still the same. The times are in nanoseconds since 1970.
struct Stamp {
  std::int64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0;

  static Stamp of(const struct stat& status);
  /// Leaves out the time of the last change, which sharing a file moves.
  [[nodiscard]] bool has_contents_of(const Stamp& other) const {
    return inode == other.inode && size == other.size && modified == other.modified;
  }
  bool operator==(const Stamp&) const = default;
};

struct Version {
  Kind kind = Kind::kAbsent;
  /// The nine permission bits, as they would be if the file were not shared.
  mode_t mode = 0;
  /// For a file or a symlink, the id of its bytes in the store.
  std::int64_t contents = 0;
  /// The owner has never had these contents at this path.
  bool by_agent = false;
  /// git ignored the file when it was first seen.
  bool ignored = false;
  Stamp stamp;
  /// The guard took it for the owner's, so it may come back where it runs a program.
  bool is_vouched = false;
  /// For the path of a ref: packed-refs did not have it either.
  bool is_no_ref = false;

  [[nodiscard]] bool exists() const { return kind != Kind::kAbsent; }
  [[nodiscard]] bool is_directory() const {
    return kind == Kind::kDirectory || kind == Kind::kLeftOut;
  }
  [[nodiscard]] bool is_file() const { return kind == Kind::kFile || kind == Kind::kUnstored; }
  bool operator==(const Version&) const = default;
};

/// One change of the agent's.
struct Change {
  std::int64_t id = 0;
  std::int64_t step = 0;
  /// Absolute.
  std::string path;
  Version before;
  Version after;
  /// It may hold work of the owner's too.
  bool doubtful = false;
};

/// Whether it is an ignored directory, or an ignored file that is too large to store.
inline bool is_left_out(const Version& version) {
  return version.kind == Kind::kLeftOut || (version.kind == Kind::kUnstored && version.ignored);
}
bool have_same_contents(const Version& one, const Version& other);
bool are_same(const Version& one, const Version& other);

/// Everything but the contents. A regular file is kUnstored, and a socket or a device is kAbsent.
Version describe_file(const tree::Inode& file);
/// The opposite of describe_file(). It gives no named user or group more than a chmod would.
void set_mode(tree::Inode& file, mode_t mode);

/// The form in which the database has everything but `contents`, which is a column of its own.
std::string pack_version(const Version& version);
Version unpack_version(std::int64_t contents, std::string_view packed);

}  // namespace agentuser::owner::history
