// Opening the recorded trees, as root. The owner can change their paths at any time, so each is
// opened with the owner's ids, through no symlink, and compared with the record.
#pragma once

#include "lib/protocol/tree_location.h"
#include "lib/tree/open_tree.h"

namespace agentuser::root::keeper {

struct MissingTrees {
  /// Deleted, or moved to another filesystem.
  std::vector<std::string> lost;
  /// Where the filesystem of some other tree used to be mounted.
  std::optional<std::string> unmounted;
};

/// Throws, saying what became of it, if a tree is not in place.
std::vector<tree::OpenTree> open_trees(const KeeperConfig& config);
/// What is at each recorded path, and each directory that has moved away from one. Adds the paths
/// of trees that are nowhere to `missing`.
std::vector<tree::OpenTree> find_trees(const KeeperConfig& config, MissingTrees& missing);
/// Says what became of each tree, and changes nothing.
std::vector<TreeLocation> locate_trees(const KeeperConfig& config);

/// Opens the first tree, of which nothing is recorded, if it is the owner's.
std::vector<tree::OpenTree> open_own_directory(const KeeperConfig& config);

}  // namespace agentuser::root::keeper
