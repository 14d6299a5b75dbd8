#include "lib/tree/trees.h"

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstring>

namespace agentuser::tree {
namespace {

/// The directory that holds `path`, and the name there. The top of a tree is "." in itself.
std::pair<Fd, std::string> open_holder(const OpenTree& tree, const std::string& path) {
  if (path == tree.path) return {duplicate(tree.top.fd()), "."};
  const std::string parent = parent_path(path);
  const std::string relative = parent == tree.path ? "" : parent.substr(tree.path.size() + 1);
  // The guard does this for every control file, so it is one call where the kernel takes the path
  // whole.
  if (relative.empty() || relative.size() >= PATH_MAX)
    return {open_beneath(tree.top.fd(), relative, O_PATH | O_DIRECTORY, false), base_name(path)};
  const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                     .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
  return {Fd(static_cast<int>(
              ::syscall(SYS_openat2, tree.top.fd(), relative.c_str(), &how, sizeof how))),
          base_name(path)};
}

}  // namespace

const OpenTree* Trees::containing(const std::string& path) const {
  const auto found =
      std::ranges::find_if(trees_, [&](const auto& tree) { return is_within(path, tree.path); });
  return found == trees_.end() ? nullptr : &*found;
}

std::optional<Inode> Trees::open_file(const std::string& path) const {
  const OpenTree* tree = containing(path);
  errno = EXDEV;
  if (tree == nullptr) return std::nullopt;
  const auto [holder, name] = open_holder(*tree, path);
  auto file = holder ? Inode::open(holder.get(), name) : std::nullopt;
  if (!file || file->mount() == tree->top.mount()) return file;
  errno = EXDEV;
  return std::nullopt;
}

bool Trees::walk_from(const std::string& path,
                      const std::function<Fd(const OpenTree&, const WalkEntry&)>& visit) const {
  const OpenTree* tree = containing(path);
  errno = EXDEV;
  if (tree == nullptr) return false;
  const auto [holder, name] = open_holder(*tree, path);
  if (!holder) return false;
  const auto depth = static_cast<std::size_t>(
      std::ranges::count(std::string_view(path).substr(tree->path.size()), '/'));
  walk(holder.get(), name, path, [&](const WalkEntry& entry) {
    return visit(*tree, {entry.directory, entry.name, entry.type, entry.path, depth + entry.depth});
  });
  return true;
}

SharedTree describe_tree(const std::string& path, TreeRole role, const Inode& top) {
  return {path, role, top.id().inode, handle_of(top.fd()), mount_point_of(path)};
}

}  // namespace agentuser::tree
