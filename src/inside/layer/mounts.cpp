#include "inside/layer/mounts.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "lib/base/text.h"
#include "lib/mount/kernel_mounts.h"

namespace agentuser::inside::layer {
namespace {

constexpr unsigned kRestricted = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

/// The directories that the layer replaces. None has a shared tree under it: the agent could remove
/// a mount point in a directory of its own, and the tree would then get no further cover.
std::vector<std::string> replaced_directories(const LayerStart& start) {
  const auto holds_tree = [&](const std::string& directory) {
    return std::ranges::any_of(start.trees,
                               [&](const auto& tree) { return is_within(tree, directory); });
  };
  std::vector<std::string> directories{"/etc", "/root", "/opt", "/run", "/var"};
  std::erase_if(directories,
                [&](const auto& path) { return holds_tree(path) || !path_exists(path); });
  if (holds_tree("/var"))
    directories.insert(directories.end(), kLayeredVarDirectories.begin(),
                       kLayeredVarDirectories.end());
  return directories;
}

Fd clone_of(const std::string& path) {
  return mount::clone_mount(open_file(path, O_PATH).get(), true, path);
}

std::vector<std::string> mounts_below(const std::string& directory) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(::setmntent("/proc/self/mounts", "re"),
                                                    ::endmntent);
  if (!table) throw_errno("list the mounts");
  std::vector<std::string> paths;
  while (const mntent* entry = ::getmntent(table.get())) {
    if (std::string_view(entry->mnt_dir).starts_with(directory + "/"))
      paths.emplace_back(entry->mnt_dir);
  }
  return paths;
}

Fd overlay(const std::string& name, const std::string& lower) {
  make_directory(upper_of(name), 0755);
  make_directory(work_of(name), 0700);
  return mount::new_filesystem("overlay",
                               {{"lowerdir", lower},
                                {"upperdir", upper_of(name)},
                                {"workdir", work_of(name)},
                                {"userxattr", ""},
                                {"index", "off"},
                                {"xino", "off"}},
                               kRestricted);
}

/// Opens the directory or the file at `path`, and makes it first if it is missing.
Fd make_mount_point(const std::string& path, bool is_directory) {
  Fd point = make_directories(open_file("/", O_PATH), is_directory ? path : parent_path(path));
  if (point && !is_directory) {
    ::mknodat(point.get(), base_name(path).c_str(), S_IFREG | 0644, 0);
    point = open_beneath(point.get(), base_name(path), O_PATH);
  }
  check(point.get(), "make a place for", path);
  return point;
}

Fd clone_from_layer(const std::string& path) {
  return mount::clone_mount(make_mount_point(in_layer(path), true).get(), true, path);
}

void attach(const std::string& path, const Fd& mounted) {
  const Fd point = make_mount_point(path, S_ISDIR(stat_of(mounted.get()).st_mode));
  mount::attach_mount(mounted.get(), point.get(), path);
}

}  // namespace

Placed keep_sandbox_mounts(const LayerStart& start) {
  const std::vector<std::string> replaced = replaced_directories(start);
  std::set<std::string> paths;
  std::ranges::copy(mounts_below("/usr"), std::inserter(paths, paths.end()));
  for (const std::string& path : start.exposed) {
    if (is_within_any(path, replaced)) paths.insert(path);
  }
  for (const std::string directory : {"/root", "/opt", "/run", "/var"}) {
    if (!is_within_any(directory, replaced) || ::access(directory.c_str(), R_OK) != 0) continue;
    for (const std::string& name : list_directory(directory))
      paths.insert(join_path(directory, name));
  }
  for (const char* own : kLayeredVarDirectories) paths.erase(own);
  for (const char* link : {"/var/run", "/var/lock"}) paths.erase(link);

  Placed kept;
  std::vector<std::string> outermost;
  for (const std::string& path : paths) {
    std::error_code is_out_of_reach;
    if (is_within_any(path, outermost) || !std::filesystem::exists(path, is_out_of_reach)) continue;
    kept.emplace_back(path, clone_of(path));
    outermost.push_back(path);
  }
  return kept;
}

void mount_layer(const LayerStart& start, Placed kept) {
  attach(in_layer(kSystem), overlay(kSystem, in_layer(kBase)));
  Placed mounts;
  for (const std::string& path : replaced_directories(start)) {
    mounts.emplace_back(path, path == "/run"
                                  ? mount::new_filesystem(
                                        "tmpfs", {{"mode", "0755"}, {"size", "256m"}}, kRestricted)
                                  : clone_from_layer(kSystem + path));
  }
  for (const char* tree : kLayeredTrees)
    mounts.emplace_back(tree, overlay(base_name(tree), join_path(kLowerLayers, base_name(tree))));
  mounts.emplace_back(kLayerNotes, clone_from_layer(kLayerNotesName));
  // An engine's own overlays cannot lie on ours.
  mounts.emplace_back("/var/lib/containers", clone_from_layer(kContainers));
  check(::umount2(kEmptyLayer, MNT_DETACH), "put the layer's directory away");

  std::ranges::move(kept, std::back_inserter(mounts));
  for (const auto& [path, mounted] : mounts) attach(path, mounted);
  ::mkdir("/run/lock", 01777);
}

}  // namespace agentuser::inside::layer
