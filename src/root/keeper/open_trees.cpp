#include "root/keeper/open_trees.h"

namespace agentuser::root::keeper {
namespace {

std::optional<tree::Inode> open_directory_exactly(const std::string& path) {
  auto found = tree::open_exactly(path);
  if (!found || found->is_directory()) return found;
  errno = ENOTDIR;
  return std::nullopt;
}

bool is_recorded_directory(const SharedTree& tree, const tree::Inode& directory) {
  return directory.id().inode == tree.inode && tree::handle_of(directory.fd()) == tree.handle;
}

/// Needs CAP_DAC_READ_SEARCH. The handle is root's own record, and the result is checked against
/// it.
std::optional<tree::Inode> open_by_record(const SharedTree& tree) {
  tree::HandleBuffer handle;
  if (tree.handle.size() <= sizeof(int) || tree.handle.size() > sizeof(int) + MAX_HANDLE_SZ) {
    return std::nullopt;
  }
  handle.get()->handle_bytes = static_cast<unsigned>(tree.handle.size() - sizeof(int));
  tree.handle.copy(handle.bytes.data() + tree::HandleBuffer::kTypeOffset, tree.handle.size());

  // A rename stays on one filesystem, which the nearest surviving ancestor is on too.
  std::optional<tree::Inode> ancestor;
  for (std::string path = tree.path; !ancestor && path != "/";) {
    path = parent_path(path);
    ancestor = open_directory_exactly(path);
  }
  const Fd filesystem = ancestor ? ancestor->reopen() : Fd();
  Fd found(::open_by_handle_at(filesystem.get(), handle.get(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!found) return std::nullopt;
  tree::Inode directory(std::move(found));
  if (directory.links() == 0 || !is_recorded_directory(tree, directory)) return std::nullopt;
  return directory;
}

/// The command that makes the agent use `path` in the place of `tree`.
std::string command_to_follow(const SharedTree& tree, const KeeperConfig& config,
                              const std::string& path) {
  const std::string modify = "agentuser modify " + config.name;
  if (tree.role == TreeRole::kWritable) return modify + " --set files.writable=LIST";
  return modify + " --project " + (tree.role == TreeRole::kProject ? shell_quote(path) : "DIR");
}

/// A directory that took the place of a deleted one, as after a fresh clone, serves as well.
tree::Inode open_in_place(const SharedTree& tree, const KeeperConfig& config) {
  std::optional<tree::Inode> present;
  int failure = 0;
  {
    const FileCredentials owner(config.owner);
    present = open_directory_exactly(tree.path);
    failure = errno;
  }
  if (present && is_recorded_directory(tree, *present)) return std::move(*present);

  const FileCredentials finder(config.owner, FileCredentials::Reach::kReadAnything);
  const auto moved = open_by_record(tree);
  if (const std::string now = moved ? path_of(moved->fd()) : tree.path; now != tree.path) {
    const std::string other = present ? command_to_follow(tree, config, tree.path) +
                                            " for the directory that is there now"
                                      : "move it back";
    throw Error(tree.path + " was moved to " + now,
                command_to_follow(tree, config, now) + ", or " + other, ErrorKind::kNotFound);
  }
  const std::string follow = command_to_follow(tree, config, "DIR");
  if (present && !tree::is_mounted(tree)) {
    throw Error("nothing is mounted at " + *tree.mount_point, "mount it again, or " + follow,
                ErrorKind::kNotFound);
  }
  if (present && present->uid() == config.owner.uid) return std::move(*present);
  if (present || failure == ELOOP || failure == ENOTDIR)
    throw Error(tree.path + " was replaced by something else", follow, ErrorKind::kNotFound);
  if (failure != ENOENT) throw SystemError("cannot open " + tree.path, failure);
  throw Error(tree.path + " was deleted, or its filesystem is not mounted",
              "bring it back, or " + follow, ErrorKind::kNotFound);
}

}  // namespace

std::vector<tree::OpenTree> open_trees(const KeeperConfig& config) {
  std::vector<tree::OpenTree> trees;
  for (const SharedTree& tree : config.trees) {
    trees.push_back({tree.path, tree.role, open_in_place(tree, config)});
  }
  return trees;
}

std::vector<tree::OpenTree> open_own_directory(const KeeperConfig& config) {
  const std::string& path = config.trees.at(0).path;
  const FileCredentials owner(config.owner);
  auto top = open_directory_exactly(path);
  if (!top) throw_errno("open", path);
  if (top->uid() != config.owner.uid)
    throw Error(path + " belongs to somebody else", "ask them to run this", ErrorKind::kDenied);
  std::vector<tree::OpenTree> trees;
  trees.push_back({path, TreeRole::kProject, std::move(*top)});
  return trees;
}

std::vector<tree::OpenTree> find_trees(const KeeperConfig& config, MissingTrees& missing) {
  const FileCredentials finder(config.owner, FileCredentials::Reach::kReadAnything);
  std::vector<tree::OpenTree> trees;
  for (const SharedTree& tree : config.trees) {
    // It is asked before and after the search, since a filesystem can come or go meanwhile.
    const bool was_mounted = tree::is_mounted(tree);
    auto present = open_directory_exactly(tree.path);
    const bool in_place = present && is_recorded_directory(tree, *present);
    auto moved = in_place ? std::nullopt : open_by_record(tree);
    // A copy that was put there may carry the entries too.
    const bool usable = in_place || (present && present->uid() == config.owner.uid);
    if (!in_place && !moved && !(was_mounted && tree::is_mounted(tree))) {
      missing.unmounted = tree.mount_point;
    } else if (!usable && !moved) {
      missing.lost.push_back(tree.path);
    }
    if (moved) trees.push_back({path_of(moved->fd()), tree.role, std::move(*moved)});
    if (usable) trees.push_back({tree.path, tree.role, std::move(*present)});
  }
  return trees;
}

// Reading any directory is safe here: the reply says only what became of the owner's own trees.
std::vector<TreeLocation> locate_trees(const KeeperConfig& config) {
  const FileCredentials finder(config.owner, FileCredentials::Reach::kReadAnything);
  std::vector<TreeLocation> locations;
  for (const SharedTree& tree : config.trees) {
    const auto present = open_directory_exactly(tree.path);
    if (present && is_recorded_directory(tree, *present)) {
      locations.push_back({.path = tree.path, .in_place = true});
    } else {
      const auto moved = open_by_record(tree);
      locations.push_back(
          {.path = moved ? path_of(moved->fd()) : "",
           .replaced = present && present->uid() == config.owner.uid && tree::is_mounted(tree)});
    }
  }
  return locations;
}

}  // namespace agentuser::root::keeper
