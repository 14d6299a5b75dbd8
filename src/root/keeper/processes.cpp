#include "root/keeper/processes.h"

#include <unistd.h>

#include <csignal>

#include "lib/base/locations.h"
#include "lib/protocol/job.h"

namespace agentuser::root::keeper {

void start_process(std::vector<int> kept, const std::function<void()>& body) {
  if (check(::fork(), "start a process") != 0) return;
  ::_exit(run_and_log([&] {
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    // The daemon reads a job's output to its end, so no helper may hold it open.
    check(::dup2(STDERR_FILENO, STDOUT_FILENO), "close descriptors");
    std::ranges::sort(kept);
    unsigned first = STDERR_FILENO + 1;
    for (const int fd : kept) {
      if (fd < static_cast<int>(first)) continue;
      const auto next = static_cast<unsigned>(fd);
      if (next > first) check(::close_range(first, next - 1, 0), "close descriptors");
      first = next + 1;
    }
    check(::close_range(first, ~0U, 0), "close descriptors");
    body();
  }));
}

void continue_as_owner(const char* task, KeeperStart start,
                       const std::vector<tree::OpenTree>& trees) {
  std::vector kept{start.ledger, start.acl_helper, start.root,  start.fanotify, start.event_reader,
                   start.init,   start.daemon,     start.agent, start.copies};
  // The guard must start whatever has become of these. Every login reports the fault.
  run_and_log([&] { start.local_presets = read_local_presets(); });
  for (const tree::OpenTree& tree : trees) {
    start.trees.push_back({tree.path, tree.role, tree.top.fd()});
    kept.push_back(tree.top.fd());
  }
  continue_as(start.job.config.owner, {kOwnersKeeperProgram, task}, pack(start), kept);
}

}  // namespace agentuser::root::keeper
