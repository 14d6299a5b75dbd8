#include "root/sandbox/mount_plan.h"

#include "lib/base/system_paths.h"
#include "lib/protocol/runtime_files.h"
#include "root/sandbox/etc_files.h"

namespace agentuser::root::sandbox {
namespace {

Mount system_mount(const std::string& target, const std::string& source) {
  return {.kind = MountKind::kSystem, .target = target, .source = source};
}

Mount symlink_entry(const std::string& path, const std::string& target) {
  return {.kind = MountKind::kSymlink, .target = path, .source = target};
}

Mount filesystem_mount(const std::string& target, const std::string& type,
                       MountOptions options = {}) {
  return {.kind = MountKind::kFilesystem,
          .target = target,
          .source = type,
          .writable = type != "sysfs",
          .options = std::move(options)};
}

void add_system(std::vector<Mount>& mounts, const PlanInput& input) {
  for (const std::string& tree : system_paths(kMountedInside)) {
    mounts.push_back({.kind = MountKind::kSystem,
                      .target = tree,
                      .source = tree,
                      .optional = true,
                      .recursive = true});
  }
  if (!is_in_system_tree(kLibexecDirectory, kMountedInside)) {
    mounts.push_back(system_mount(kLibexecDirectory, kLibexecDirectory));
  }
  // su, sudo and the keeper each have a process of another user in the pid namespace.
  mounts.push_back(filesystem_mount("/proc", "proc", {{"hidepid", "invisible"}}));
  mounts.push_back(filesystem_mount("/sys", "sysfs"));
  // Runtimes size their heaps and thread pools from the limits that they read here.
  mounts.push_back(system_mount("/sys/fs/cgroup", input.host.cgroup));
  mounts.push_back({.target = "/root", .mode = 0700});
  mounts.push_back(symlink_entry("/var/run", "../run"));
  mounts.push_back(system_mount(kViewDirectory, RuntimeFiles(input.agent.uid).view));
  mounts.push_back({.kind = MountKind::kFile, .target = kBlankFile, .mode = 0});
  mounts.push_back({.target = kBlankDirectory, .mode = 0});
  mounts.push_back({.target = kCoverStore, .mode = 0700});
  mounts.push_back({.kind = MountKind::kSystem,
                    .target = kPrivateCopies,
                    .source = input.private_copies,
                    .writable = true,
                    .optional = true});
}

void add_devices(std::vector<Mount>& mounts, const PlanInput& input) {
  std::vector<std::string> devices{"/dev/null",   "/dev/zero",    "/dev/full",
                                   "/dev/random", "/dev/urandom", "/dev/tty"};
  devices.insert(devices.end(), input.host.devices.begin(), input.host.devices.end());
  for (const auto& device : devices) {
    mounts.push_back(
        {.kind = MountKind::kDevice, .target = device, .source = device, .mode = 0666});
  }
  mounts.push_back(filesystem_mount("/dev/pts", "devpts",
                                    {{"ptmxmode", "0666"},
                                     {"mode", "0620"},
                                     {"gid", std::to_string(input.host.tty_group)},
                                     {"max", "512"}}));
  mounts.push_back(filesystem_mount("/dev/mqueue", "mqueue"));
  mounts.push_back(symlink_entry("/dev/ptmx", "pts/ptmx"));
  mounts.push_back(symlink_entry("/dev/fd", "/proc/self/fd"));
  mounts.push_back(symlink_entry("/dev/stdin", "/proc/self/fd/0"));
  mounts.push_back(symlink_entry("/dev/stdout", "/proc/self/fd/1"));
  mounts.push_back(symlink_entry("/dev/stderr", "/proc/self/fd/2"));
}

void add_private_space(std::vector<Mount>& mounts, const PlanInput& input) {
  // These count against the memory limit, and no kill can free them, so one may not fill it.
  const std::string size = input.memory_limit ? std::to_string(*input.memory_limit / 2) : "25%";
  for (const char* path : {"/tmp", "/var/tmp", "/dev/shm"}) {
    mounts.push_back(filesystem_mount(path, "tmpfs", {{"mode", "1777"}, {"size", size}}));
  }
  const std::string uid = std::to_string(input.agent.uid);
  mounts.push_back(filesystem_mount(
      "/run/user/" + uid, "tmpfs",
      {{"mode", "0700"}, {"size", size}, {"uid", uid}, {"gid", std::to_string(input.agent.gid)}}));
  mounts.push_back({.kind = MountKind::kSystem,
                    .target = input.name.home(),
                    .source = input.agent.home,
                    .writable = true});
  // sshd and su change to the home that the host's passwd names.
  mounts.push_back(symlink_entry(input.agent.home, input.name.home()));
}

void add_sign_ins(std::vector<Mount>& mounts, const PlanInput& input) {
  // The names are those that root found, and the planner only chooses among them.
  for (const std::string& preset : input.host.sign_ins) {
    if (std::ranges::count(input.view.sign_ins, preset) == 0) continue;
    mounts.push_back({.kind = MountKind::kSignIn,
                      .target = join_path(kSignInDirectory, preset),
                      .source = join_path(input.host.sign_ins_directory, preset),
                      .writable = true,
                      .mapping = Mapping::kAlways});
  }
}

void add_lower_layers(std::vector<Mount>& mounts, const PlanInput& input) {
  // Root inside can give its own files capabilities, which on a mapped mount of root's are real.
  if (input.owner.uid == 0 &&
      std::ranges::count(input.trees, Mapping::kAlways, &Mount::mapping) != 0)
    throw Error("an agent of root's can have root inside only in acl", "--share acl",
                ErrorKind::kDenied);
  mounts.push_back({.target = kEmptyLayer});
  for (const char* directory : kLayeredVarDirectories) mounts.push_back({.target = directory});
  for (const char* tree : kLayeredTrees) {
    mounts.push_back({.kind = MountKind::kLowerLayer,
                      .target = join_path(kLowerLayers, base_name(tree)),
                      .source = tree});
  }
}

bool overlaps_any(const std::string& path, const std::vector<Mount>& mounts) {
  return std::ranges::any_of(mounts,
                             [&](const Mount& mount) { return paths_overlap(path, mount.target); });
}

/// The planner only chooses among the workstation's own paths, and each appears in its own place.
/// So root's processes find nothing inside that they would not find outside. The paths are opened
/// with the owner's rights and are never mapped, so the agent reads only what anyone may.
std::vector<Mount> plan_system_view(const std::vector<Mount>& fixed, const PlanInput& input) {
  std::vector<Mount> mounts;
  for (const auto& [path, mode, target] : input.host.system) {
    const auto holds_path = [&entry = path](const Mount& tree) {
      return is_within(entry, tree.target);
    };
    if (overlaps_any(path, fixed) || std::ranges::any_of(input.trees, holds_path)) continue;
    if (S_ISLNK(mode)) {
      mounts.push_back(symlink_entry(path, target));
    } else if (S_ISDIR(mode) && (mode & S_IWOTH) != 0 && is_within(path, "/var/lib")) {
      // Anyone may write there outside too. PHP keeps its sessions in such a place.
      mounts.push_back(filesystem_mount(path, "tmpfs", {{"mode", "1777"}, {"size", "64m"}}));
    } else if (S_ISDIR(mode) || S_ISREG(mode)) {
      mounts.push_back({.kind = MountKind::kOwner, .target = path, .source = path});
    } else {
      continue;
    }
    mounts.back().optional = true;
  }
  return mounts;
}

void require_placeable(const std::string& path, const AgentName& name) {
  if (!is_placeable(path, name)) {
    throw Error("cannot share " + path + ": the sandbox keeps that place for the system",
                "move it under your home directory or /srv", ErrorKind::kInvalid);
  }
}

void add_owner_paths(std::vector<Mount>& mounts, const PlanInput& input) {
  std::vector<std::string> visible = system_paths(kMountedInside);
  for (const Mount& tree : input.trees) {
    require_placeable(tree.target, input.name);
    mounts.push_back(tree);
    visible.push_back(tree.target);
  }
  const auto expose = [&](const std::string& path, bool asked_for) {
    if (is_within_any(path, visible) || (!asked_for && !is_placeable(path, input.name))) return;
    require_placeable(path, input.name);
    mounts.push_back({.kind = MountKind::kOwner,
                      .target = path,
                      .source = path,
                      .optional = true,
                      .recursive = asked_for,
                      .must_own = asked_for && !is_within_any(path, input.expose_roots),
                      .mapping = Mapping::kIfPrivate});
    visible.push_back(path);
  };
  for (const auto& path : input.expose) expose(path, true);
  for (const auto& [path, name] : input.view.stores) {
    if (!is_placeable(path, input.name) || overlaps_any(path, input.trees)) continue;
    mounts.push_back({.kind = MountKind::kStore, .target = path, .source = name, .writable = true});
  }
  for (const auto& path : input.view.expose) expose(path, false);
}

/// They come last, so that nothing is ever made through one.
void add_owner_links(std::vector<Mount>& mounts, const PlanInput& input) {
  for (const auto& [path, target] : input.view.links) {
    if (!is_placeable(path, input.name)) continue;
    mounts.push_back(symlink_entry(path, target));
    mounts.back().optional = true;
  }
}

}  // namespace

SandboxPlan plan_sandbox(const PlanInput& input) {
  SandboxPlan plan{.name = input.name.str(),
                   .owner = input.owner,
                   .agent = input.agent,
                   .private_network = !input.host_network,
                   .mounts = plan_etc(input),
                   .covers = input.view.covers,
                   .home_files = input.home_files,
                   .layer = input.layer};
  add_system(plan.mounts, input);
  add_devices(plan.mounts, input);
  add_private_space(plan.mounts, input);
  add_sign_ins(plan.mounts, input);
  std::ranges::move(plan_system_view(plan.mounts, input), std::back_inserter(plan.mounts));
  add_owner_paths(plan.mounts, input);
  if (input.layer) add_lower_layers(plan.mounts, input);
  std::ranges::stable_sort(plan.mounts, {}, &Mount::target);
  add_owner_links(plan.mounts, input);

  return plan;
}

}  // namespace agentuser::root::sandbox
