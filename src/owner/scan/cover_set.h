// Covers, gathered in any order and handed out in the order in which they can be mounted.
#pragma once

#include "lib/protocol/cover.h"
#include "lib/tree/trees.h"

namespace agentuser::owner::scan {

/// A cover that gives the agent a copy of its own, whose name outlasts a move of the project.
Cover private_copy_of(const std::string& path, const tree::Trees& trees);

class CoverSet {
 public:
  /// If the path has a cover already, the more restrictive of the two stays.
  void add(Cover cover);
  /// Drops the covers on `path` and below it, and tells whether there were any.
  bool forget(const std::string& path);
  [[nodiscard]] const Cover* find(const std::string& path) const;
  /// Whether `path` is out of the agent's reach, by its own cover or by one above it.
  [[nodiscard]] bool is_covered(const std::string& path) const;
  /// The most restrictive of the covers on `path` and above it. kPin if there is none.
  [[nodiscard]] CoverKind strongest(const std::string& path) const;
  [[nodiscard]] std::size_t size() const { return covers_.size(); }
  [[nodiscard]] const std::map<std::string, Cover>& all() const { return covers_; }

  /// Returns the covers with parents first. It adds a pin for each directory on the way to a cover,
  /// and leaves out the covers that one further up makes pointless.
  [[nodiscard]] std::vector<Cover> arranged(const tree::Trees& trees) const;

 private:
  /// The strongest cover strictly above `path`, leaving out pins.
  [[nodiscard]] const Cover* above(std::string path) const;

  std::map<std::string, Cover> covers_;
};

}  // namespace agentuser::owner::scan
