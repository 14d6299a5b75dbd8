#include "sharing/trees.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace agentuser {
namespace {

struct HandleBuffer {
  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> bytes{};

  file_handle* get() { return reinterpret_cast<file_handle*>(bytes.data()); }
};

constexpr std::size_t kHandleTypeOffset = offsetof(file_handle, handle_type);

std::optional<Inode> open_directory_exactly(const std::string& path) {
  auto found = open_exactly(path);
  if (!found || found->is_directory()) return found;
  errno = ENOTDIR;
  return std::nullopt;
}

bool is_recorded_directory(const SharedTree& tree, const Inode& directory) {
  return directory.id().inode == tree.inode && handle_of(directory.fd()) == tree.handle;
}

/// Needs CAP_DAC_READ_SEARCH. The handle is root's own record, and the result is checked against
/// it.
std::optional<Inode> open_by_record(const SharedTree& tree) {
  HandleBuffer handle;
  if (tree.handle.size() <= sizeof(int) || tree.handle.size() > sizeof(int) + MAX_HANDLE_SZ) {
    return std::nullopt;
  }
  handle.get()->handle_bytes = static_cast<unsigned>(tree.handle.size() - sizeof(int));
  tree.handle.copy(handle.bytes.data() + kHandleTypeOffset, tree.handle.size());

  // A rename stays on one filesystem, which the nearest surviving ancestor is on too.
  std::optional<Inode> ancestor;
  for (std::string path = tree.path; !ancestor && path != "/";) {
    path = parent_path(path);
    ancestor = open_directory_exactly(path);
  }
  const Fd filesystem = ancestor ? ancestor->reopen() : Fd();
  Fd found(::open_by_handle_at(filesystem.get(), handle.get(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!found) return std::nullopt;
  Inode directory(std::move(found));
  if (directory.links() == 0 || !is_recorded_directory(tree, directory)) return std::nullopt;
  return directory;
}

/// A directory that took the place of a deleted one, as after a fresh clone, serves as well.
Inode open_in_place(const SharedTree& tree, const Brief& brief) {
  std::optional<Inode> present;
  int failure = 0;
  {
    const FileCredentials owner(brief.owner);
    present = open_directory_exactly(tree.path);
    failure = errno;
  }
  if (present && is_recorded_directory(tree, *present)) return std::move(*present);

  const std::string destroy = "agentuser destroy " + brief.name;
  const FileCredentials finder(brief.owner, FileCredentials::Reach::kReadAnything);
  const auto moved = open_by_record(tree);
  if (moved && path_of(moved->fd()) != tree.path) {
    throw Error(tree.path + " was moved to " + path_of(moved->fd()),
                "move it back, or " + destroy + " and create it again there", ErrorKind::kNotFound);
  }
  if (present && present->uid() == brief.owner.uid) return std::move(*present);
  if (present || failure == ELOOP || failure == ENOTDIR) {
    throw Error(tree.path + " was replaced by something else", destroy, ErrorKind::kNotFound);
  }
  if (failure != ENOENT) throw SystemError("cannot open " + tree.path, failure);
  throw Error(tree.path + " was deleted, or its filesystem is not mounted",
              "bring it back, or " + destroy, ErrorKind::kNotFound);
}

/// The directory that holds `path`, and the name there. The top of a tree is "." in itself.
std::pair<Fd, std::string> open_holder(const OpenTree& tree, const std::string& path) {
  if (path == tree.path) return {duplicate(tree.top.fd()), "."};
  const std::string parent = parent_path(path);
  const std::string relative = parent == tree.path ? "" : parent.substr(tree.path.size() + 1);
  return {open_beneath(tree.top.fd(), relative, O_PATH | O_DIRECTORY, false), base_name(path)};
}

}  // namespace

Trees Trees::open(const Brief& brief) {
  std::vector<OpenTree> trees;
  for (const SharedTree& tree : brief.trees) {
    trees.push_back({tree.path, tree.role, open_in_place(tree, brief)});
  }
  return Trees(std::move(trees));
}

Trees Trees::find(const Brief& brief, std::vector<std::string>& lost) {
  const FileCredentials finder(brief.owner, FileCredentials::Reach::kReadAnything);
  std::vector<OpenTree> trees;
  for (const SharedTree& tree : brief.trees) {
    auto present = open_directory_exactly(tree.path);
    const bool in_place = present && is_recorded_directory(tree, *present);
    auto moved = in_place ? std::nullopt : open_by_record(tree);
    // A copy that was put there may carry the entries too.
    const bool usable = in_place || (present && present->uid() == brief.owner.uid);
    if (!usable && !moved) lost.push_back(tree.path);
    if (moved) trees.push_back({path_of(moved->fd()), tree.role, std::move(*moved)});
    if (usable) trees.push_back({tree.path, tree.role, std::move(*present)});
  }
  return Trees(std::move(trees));
}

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

std::optional<Inode> open_exactly(const std::string& path) {
  try {
    Fd file = open_beneath(open_file("/", O_PATH).get(), path.substr(1), O_PATH);
    if (file) return Inode(std::move(file));
  } catch (const SystemError& error) {
    // A filesystem whose server has gone: the caller names the path.
    errno = error.number();
  }
  return std::nullopt;
}

std::string handle_of(int fd) {
  HandleBuffer handle;
  handle.get()->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (::name_to_handle_at(fd, "", handle.get(), &mount, AT_EMPTY_PATH) < 0) return {};
  return {handle.bytes.data() + kHandleTypeOffset, sizeof(int) + handle.get()->handle_bytes};
}

SharedTree describe_tree(const std::string& path, TreeRole role, const Inode& top) {
  return {path, role, top.id().inode, handle_of(top.fd())};
}

std::optional<std::string> resolve_path(const std::string& path, const PathStep& step) {
  constexpr int kMaxLinks = 40;
  std::vector<std::string> pending;
  const auto push = [&](std::string_view text) {
    const auto parts = split(text, '/');
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  };
  push(path);
  std::string resolved = "/";
  std::array<char, PATH_MAX> target{};
  for (int links = 0; !pending.empty();) {
    const std::string part = std::move(pending.back());
    pending.pop_back();
    if (part == "..") resolved = parent_path(resolved);
    if (part.empty() || part == "." || part == "..") continue;
    std::string next = join_path(resolved, part);
    if (next.size() >= PATH_MAX) return std::nullopt;
    const ssize_t size = ::readlink(next.c_str(), target.data(), target.size());
    if (step && !step(next, size > 0)) return std::nullopt;
    if (size <= 0) {
      resolved = std::move(next);
      continue;
    }
    if (++links > kMaxLinks) return std::nullopt;
    if (target[0] == '/') resolved = "/";
    push({target.data(), static_cast<std::size_t>(size)});
  }
  return resolved;
}

}  // namespace agentuser
