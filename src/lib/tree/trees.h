// The shared trees, open, and ways to reach into them that an agent cannot redirect.
#pragma once

#include "lib/tree/open_tree.h"
#include "lib/tree/walk.h"

namespace agentuser::tree {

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

/// The record by which root knows the directory again.
SharedTree describe_tree(const std::string& path, TreeRole role, const Inode& top);
}  // namespace agentuser::tree
