// The shared trees, open, and ways to reach into them that an agent cannot redirect.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sharing/brief.h"
#include "sharing/inode.h"
#include "sharing/walk.h"

namespace agentuser {

struct OpenTree {
  std::string path;
  TreeRole role;
  Inode top;
};

class Trees {
 public:
  /// As root, with the owner's rights. Throws, saying what became of it, if a tree is not in place.
  static Trees open(const Brief& brief);
  /// As root: what is at each recorded path, and each directory that has moved away from one.
  /// Adds the paths of trees that are nowhere to `lost`.
  static Trees find(const Brief& brief, std::vector<std::string>& lost);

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
/// The record by which find() knows the directory again.
SharedTree describe_tree(const std::string& path, TreeRole role, const Inode& top);
/// The type and bytes of the file's handle, or nothing if its filesystem has none.
std::string handle_of(int fd);

/// Told of each path on the way. Returning false ends the resolution.
using PathStep = std::function<bool(const std::string& path, bool is_symlink)>;
/// As `realpath -m`. Empty if a step refuses or the links form a loop.
std::optional<std::string> resolve_path(const std::string& path, const PathStep& step = {});

}  // namespace agentuser
