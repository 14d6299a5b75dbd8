#include "sandbox/mount_plan.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "sandbox/etc_files.h"
#include "sandbox/runtime_files.h"

namespace agentuser {
namespace {

constexpr std::array kSystemTrees{"/usr", "/opt",   "/bin",   "/sbin",
                                  "/lib", "/lib32", "/lib64", "/libx32"};

/// sshd, su and cron go on working as root inside the sandbox, and these are where they look.
constexpr std::array kReservedTrees{
    "/bin",    "/boot",    "/dev",      "/etc",     "/lib",      "/lib32",   "/lib64",
    "/libx32", "/proc",    "/run",      "/sbin",    "/sys",      "/usr",     "/var/cache",
    "/var/db", "/var/lib", "/var/lock", "/var/log", "/var/mail", "/var/run", "/var/spool"};

template <typename Trees>
bool is_within_any(std::string_view path, const Trees& trees) {
  return std::ranges::any_of(trees, [&](std::string_view tree) { return is_within(path, tree); });
}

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
  for (const char* tree : kSystemTrees) {
    mounts.push_back({.kind = MountKind::kSystem,
                      .target = tree,
                      .source = tree,
                      .optional = true,
                      .recursive = true});
  }
  if (!is_within_any(kLibexecDirectory, kSystemTrees)) {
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
}

void add_devices(std::vector<Mount>& mounts, const PlanInput& input) {
  std::vector<std::string> devices{"/dev/null",   "/dev/zero",    "/dev/full",
                                   "/dev/random", "/dev/urandom", "/dev/tty"};
  if (input.settings.gpu) {
    devices.insert(devices.end(), input.host.gpu_devices.begin(), input.host.gpu_devices.end());
  }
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
  const auto memory = input.settings.limits.memory_bytes.value;
  const std::string size = memory ? std::to_string(*memory / 2) : "25%";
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

void require_placeable(const std::string& path, const AgentName& name) {
  if (!is_placeable(path, name)) {
    throw Error("cannot share " + path + ": the sandbox keeps that place for the system",
                "move it under your home directory or /srv", ErrorKind::kInvalid);
  }
}

void add_owner_paths(std::vector<Mount>& mounts, const PlanInput& input) {
  const bool mapped = input.settings.share != ShareMode::kAcl;
  for (const auto& tree : input.trees) {
    require_placeable(tree, input.name);
    mounts.push_back({.kind = MountKind::kOwner,
                      .target = tree,
                      .source = tree,
                      .writable = true,
                      .must_own = !mapped,
                      .mapping = mapped ? Mapping::kAlways : Mapping::kNever});
    if (input.settings.share == ShareMode::kReview && tree == input.trees.front()) {
      mounts.back().writable = false;
      mounts.push_back(
          {.kind = MountKind::kOverlay, .target = tree, .source = input.changes, .writable = true});
    }
  }
  std::vector<std::string> visible = input.trees;
  visible.insert(visible.end(), kSystemTrees.begin(), kSystemTrees.end());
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
  for (const auto& path : input.survey.expose) expose(path, false);
}

/// They come last, so that nothing is ever made through one.
void add_owner_links(std::vector<Mount>& mounts, const PlanInput& input) {
  for (const auto& [path, target] : input.survey.links) {
    if (!is_placeable(path, input.name)) continue;
    mounts.push_back(symlink_entry(path, target));
    mounts.back().optional = true;
  }
}

}  // namespace

bool is_placeable(std::string_view path, const AgentName& name) {
  if (!is_normal_path(path)) return false;
  // Where udisks mounts removable drives on some systems.
  if (is_within(parent_path(path), "/run/media")) return true;
  const auto overlaps = [&](std::string_view tree) {
    return is_within(path, tree) || is_within(tree, path);
  };
  return std::ranges::none_of(kReservedTrees, overlaps) && !overlaps(name.home()) &&
         !overlaps(kLibexecDirectory) && path != "/tmp" && path != "/var/tmp" && path != "/root" &&
         path != "/opt";
}

SandboxPlan plan_sandbox(const PlanInput& input) {
  SandboxPlan plan{.owner = input.owner,
                   .agent = input.agent,
                   .home = input.name.home(),
                   .private_network = input.settings.network.mode != NetworkMode::kHost,
                   .mounts = plan_etc(input),
                   .covers = input.covers,
                   .home_files = input.survey.home_files};
  add_system(plan.mounts, input);
  add_devices(plan.mounts, input);
  add_private_space(plan.mounts, input);
  add_owner_paths(plan.mounts, input);
  std::ranges::stable_sort(plan.mounts, {}, &Mount::target);
  add_owner_links(plan.mounts, input);

  if (input.settings.share == ShareMode::kReview) {
    // The agent may change anything in its copy, since `apply` decides what leaves it.
    std::erase_if(plan.covers, [&](const Cover& cover) {
      return cover.kind != CoverKind::kHide && is_within(cover.path, input.trees.front());
    });
  }
  for (const auto& path : input.survey.hide) {
    if (is_placeable(path, input.name)) plan.covers.push_back({path, CoverKind::kHide});
  }
  std::ranges::stable_sort(plan.covers, {}, &Cover::path);
  return plan;
}

}  // namespace agentuser
