// One shared tree, open, and what identifies its directory.
#pragma once

#include <fcntl.h>

#include "lib/protocol/keeper.h"
#include "lib/tree/inode.h"

namespace agentuser::tree {

struct OpenTree {
  std::string path;
  TreeRole role;
  Inode top;
};

/// Opens an absolute path with O_PATH through no symlink. Empty, with errno set, on failure.
std::optional<Inode> open_exactly(const std::string& path);
/// The directory at which the filesystem of `path`, an existing directory, is mounted.
std::optional<std::string> mount_point_of(std::string path);
/// If not, a directory at the tree's path is only what the filesystem used to cover.
bool is_mounted(const SharedTree& tree);
Parties parties_of(const KeeperConfig& config);

/// Takes the place of a `file_handle`, which ends in an array of no fixed size.
struct HandleBuffer {
  /// Where the bytes that handle_of() returns begin.
  static constexpr std::size_t kTypeOffset = offsetof(file_handle, handle_type);
  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> bytes{};

  file_handle* get() { return reinterpret_cast<file_handle*>(bytes.data()); }
};

/// The type and bytes of the file's handle, or nothing if its filesystem has none.
std::string handle_of(int fd);

}  // namespace agentuser::tree
