// Opening the recorded trees, as root. The owner can change their paths at any time, so each is
// opened with the owner's ids, through no symlink, and compared with the record.
#pragma once

#include "lib/protocol/tree_location.h"
#include "lib/tree/open_tree.h"

namespace agentuser::root::keeper {

/// Throws, saying what became of it, if a tree is not in place.
std::vector<tree::OpenTree> open_trees(const KeeperConfig& config);
/// What is at each recorded path, and each directory that has moved away from one. Adds the paths
/// of trees that are nowhere to `lost`.
std::vector<tree::OpenTree> find_trees(const KeeperConfig& config, std::vector<std::string>& lost);
/// Says what became of each tree, and changes nothing.
std::vector<TreeLocation> locate_trees(const KeeperConfig& config);

}  // namespace agentuser::root::keeper
