// After the start, root here does four things for the owner's program: it mounts a cover, which
// can only take access away; it stores files without reading them; it removes its own marker; and
// it sends the bridge one fixed word.
#include "root/keeper/service.h"

#include <malloc.h>
#include <sched.h>
#include <sys/fanotify.h>
#include <unistd.h>

#include <csignal>

#include "lib/mount/cover.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/keeper_messages.h"
#include "lib/protocol/runtime_files.h"
#include "lib/tree/ledger.h"
#include "root/keeper/helpers.h"
#include "root/keeper/open_trees.h"
#include "root/keeper/processes.h"

namespace agentuser::root::keeper {
namespace {

/// Without it the guard cannot tell who wrote a hook, so no sandbox may run.
Fd open_fanotify(uid_t agent) {
  // Without a limit the agent cannot lose its own events in a flood. The queue's memory is charged
  // to its slice.
  Fd group(::fanotify_init(FAN_CLASS_NOTIF | FAN_CLOEXEC | FAN_NONBLOCK | FAN_REPORT_DFID_NAME |
                               FAN_REPORT_FID | FAN_UNLIMITED_QUEUE | FAN_UNLIMITED_MARKS,
                           O_RDONLY));
  if (group) return group;
  const Error error(SystemError("cannot watch the project with fanotify", errno).what(),
                    "agentuser doctor");
  replace_file(RuntimeFiles(agent).error, std::string(error.what()) + "\n" + error.next_step(),
               0600);
  throw Error(error);
}

/// Returns the time before which no change is an agent's that has yet to be judged.
std::uint64_t mark_unsettled(const KeeperConfig& config) {
  if (path_exists(config.unsettled_path())) return 0;
  open_file(config.unsettled_path(), O_WRONLY | O_CREAT, 0600);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count());
}

/// Returns the socket on which the owner's program asks for root's help.
Fd start_workers(const KeeperConfig& config, const Fd& init) {
  const std::vector<tree::OpenTree> trees = open_trees(config);
  auto requests = make_socket_pair();
  const auto helper = config.uses_acls() ? make_socket_pair() : std::pair<Fd, Fd>();
  const Fd ledger = config.uses_acls() ? tree::open_ledger(config.ledger_path()) : Fd();
  const Fd fanotify = open_fanotify(config.agent.uid);
  const auto events = make_socket_pair();
  // Both are under a directory that only root can enter. The sandbox has a mount of the second's.
  const RuntimeFiles files(config.agent.uid);
  const Fd daemon = listen_on(files.keeper_socket, 0600);
  const Fd agent = listen_on(join_path(files.view, base_name(kFileRequestSocket)), 0666);
  // A sandbox that an earlier release started has none.
  const Fd copies(::open(config.copies_path().c_str(), O_PATH | O_CLOEXEC));
  const KeeperStart start{.job = {config},
                          .stored = StoredKeeperState::read(config.state_directory),
                          .quiet_until = mark_unsettled(config),
                          .ledger = ledger.get(),
                          .acl_helper = helper.first.get(),
                          .root = requests.second.get(),
                          .fanotify = fanotify.get(),
                          .event_reader = events.first.get(),
                          .init = init.get(),
                          .daemon = daemon.get(),
                          .agent = agent.get(),
                          .copies = copies.get()};
  if (check(::fork(), "start a process") == 0) {
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    ::_exit(run_and_log([&] { continue_as_owner("serve", start, trees); }));
  }
  if (helper.second)
    start_process({helper.second.get()}, [&] { run_acl_helper(config, helper.second.get()); });
  // It joins the network namespace too, so that /proc/PID/net there shows nothing of the host's.
  check(::setns(init.get(), CLONE_NEWPID | CLONE_NEWNET), "enter the sandbox");
  start_process({fanotify.get(), events.second.get()},
                [&] { run_event_reader(config, fanotify.get(), events.second.get()); });
  return std::move(requests.first);
}

void mount_requested_cover(const KeeperConfig& config, const Fd& request) {
  constexpr std::size_t kMaxCoverBytes = 256U << 10U;
  const auto cover = unpack<Cover>(read_all(request.get(), kMaxCoverBytes, "a cover"));
  if (std::ranges::none_of(config.trees,
                           [&](const auto& tree) { return is_within(cover.path, tree.path); })) {
    throw Error("a cover is outside the shared trees");
  }
  mount::apply_cover(cover, config.owner);
}

}  // namespace

int serve_sandbox(const std::string& unit_file) {
  // The keeper ends when the sandbox has, which cannot happen while the event reader is unreaped.
  static_cast<void>(std::signal(SIGTERM, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
  const auto file = read_message<KeeperUnitFile>(open_file(unit_file, O_RDONLY).get());
  const KeeperConfig& config = file.config;
  const Fd init = open_process(file.init);
  if (!init) return 0;
  const Fd state = open_file(config.state_directory, O_PATH | O_DIRECTORY);
  const Fd requests = start_workers(config, init);
  const Fd gateway = open_file(RuntimeFiles(config.agent.uid).gateway, O_PATH | O_DIRECTORY);
  ::malloc_trim(0);

  check(::setns(init.get(), CLONE_NEWNS), "enter the sandbox");
  // The state directory has no path in there.
  check(::fchdir(state.get()), "enter", config.state_directory);
  bool settled = false;
  answer_requests(requests.get(), [&](char request, const Fd& attached) {
    if (request == kCoverRequest) {
      mount_requested_cover(config, attached);
    } else if (request == kStoreRequest || request == kAgentsFilesRequest) {
      replace_file(
          request == kStoreRequest ? kKeptStateName : base_name(config.agents_files_path()),
          read_all(attached.get(), kMaxKeeperStateBytes, "the keeper's state"), 0600);
    } else if (request == kFlaggedRequest) {
      // The agent could fill the queue of the socket that has a path in here.
      if (::fchdir(gateway.get()) == 0) hint_to_bridge(".", kFlaggedHint);
      check(::fchdir(state.get()), "enter", config.state_directory);
    } else if (request == kSettledRequest) {
      remove_file(base_name(config.unsettled_path()));
      settled = true;
    }
  });
  return settled || wait_readable(init.get(), std::chrono::milliseconds(0)) ? 0 : 1;
}

}  // namespace agentuser::root::keeper
