#include "cli/doctor/resources.h"

#include <fmt/core.h>

#include "lib/base/cgroup.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::cli::doctor {
namespace {

std::optional<unsigned> kernel_setting(const std::string& name) {
  return parse_integer<unsigned>(trim(read_file_if_present("/proc/sys/" + name).value_or("")));
}

Finding examine_fanotify() {
  // Other services of root's, such as a virus scanner, need some too.
  constexpr std::size_t kSpareGroups = 16;
  const auto groups = kernel_setting("fs/fanotify/max_user_groups");
  if (!groups) {
    return {"fanotify", Health::kFailed, "this kernel has no fanotify, so no agent can start",
            "use a kernel with CONFIG_FANOTIFY"};
  }
  const Cgroup all("/sys/fs/cgroup/agentuser.slice");
  std::size_t running = 0;
  for (const std::string& owner : all.children(".slice"))
    running += all.child(owner).children(".slice").size();
  const std::string use =
      fmt::format("running agents use {} of root's {} fanotify groups", running, *groups);
  if (running + kSpareGroups <= *groups) return {"fanotify", Health::kOk, use};
  return {"fanotify", Health::kWarning, use + ", and one that gets none does not start",
          "sudo sysctl fs.fanotify.max_user_groups=4096"};
}

/// The kernel counts these for each uid, so an agent's programs use none of a person's.
Finding examine_inotify() {
  // The keeper of an agent whose project is on a filesystem without fanotify takes one of the
  // owner's.
  constexpr unsigned kLeastInstances = 64;
  const unsigned instances = kernel_setting("fs/inotify/max_user_instances").value_or(0);
  const std::string budget =
      fmt::format("each agent, and each person, has {} inotify instances", instances);
  if (instances >= kLeastInstances) return {"inotify", Health::kOk, budget};
  return {"inotify", Health::kWarning, budget + ", which an owner's agents can use up",
          "sudo sysctl fs.inotify.max_user_instances=128"};
}

/// Terminals that are opened in a sandbox cannot come from the reserve.
Finding examine_terminals() {
  constexpr unsigned kLeastReserve = 64;
  const unsigned reserve = kernel_setting("kernel/pty/reserve").value_or(0);
  if (reserve >= kLeastReserve)
    return {"terminals", Health::kOk, fmt::format("{} terminals are kept for people", reserve)};
  return {"terminals", Health::kWarning,
          fmt::format("agents can take all but {} terminals", reserve),
          "sudo sysctl kernel.pty.reserve=1024"};
}

}  // namespace

std::vector<Finding> examine_resources() {
  return {examine_fanotify(), examine_inotify(), examine_terminals()};
}

}  // namespace agentuser::cli::doctor
