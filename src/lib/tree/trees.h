// The shared trees, open, and ways to reach into them that an agent cannot redirect.
#pragma once

#include <fcntl.h>

#include "lib/protocol/keeper.h"
#include "lib/tree/inode.h"
#include "lib/tree/walk.h"

namespace agentuser::tree {

struct OpenTree {
  std::string path;
  TreeRole role;
  Inode top;
};

class Trees {
 public:
  explicit Trees(std::vector<OpenTree> trees) : trees_(std::move(trees)) {}

  [[nodiscard]] const std::vector<OpenTree>& all() const { return trees_; }
  [[nodiscard]] const OpenTree* containing(const std::string& path) const;
  /// Passes through no symlink or mount, though the file may be a symlink. Sets errno on failure.
  [[nodiscard]] std::optional<Inode> open_file(const std::string& path) const;
  /// Walks from `path`, giving depths from the top of its tree. False, with errno set, if the
  /// directory that holds it cannot be reached.
  bool walk_from(const std::string& path,
                 const std::function<Fd(const OpenTree&, const WalkEntry&)>& visit) const;

 private:
  std::vector<OpenTree> trees_;
};

/// Opens an absolute path with O_PATH through no symlink. Empty, with errno set, on failure.
std::optional<Inode> open_exactly(const std::string& path);
Parties parties_of(const KeeperConfig& config);

/// Takes the place of a `file_handle`, which ends in an array of no fixed size.
struct HandleBuffer {
  /// Where the bytes that handle_of() returns begin.
  static constexpr std::size_t kTypeOffset = offsetof(file_handle, handle_type);
  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> bytes{};

  file_handle* get() { return reinterpret_cast<file_handle*>(bytes.data()); }
};

/// The record by which root knows the directory again.
SharedTree describe_tree(const std::string& path, TreeRole role, const Inode& top);
/// The type and bytes of the file's handle, or nothing if its filesystem has none.
std::string handle_of(int fd);

}  // namespace agentuser::tree
