// After the start, root here does three things for the owner-side process: it mounts a cover, which
// can only take access away; it stores a file without reading it; and it removes its own marker.
#include "keeper/supervisor.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "keeper/helpers.h"
#include "keeper/keeper.h"
#include "keeper/messages.h"

namespace agentuser {
namespace {

/// The child keeps the standard descriptors and those in `kept`, and never returns.
void start_process(std::vector<int> kept, const std::function<void()>& body) {
  if (check(::fork(), "start a process") != 0) return;
  try {
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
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
    ::_exit(0);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", describe(error).c_str()));
    ::_exit(1);
  }
}

/// Returns the time before which no change is an agent's that has yet to be judged.
std::uint64_t mark_unsettled(const Brief& brief) {
  if (path_exists(brief.unsettled_path())) return 0;
  open_file(brief.unsettled_path(), O_WRONLY | O_CREAT, 0600);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count());
}

/// Returns the socket on which the owner-side process asks for root's help.
Fd start_workers(const Brief& brief, const Fd& init) {
  const Trees trees = Trees::open(brief);
  auto requests = make_socket_pair();
  auto deputy = brief.mode == ShareMode::kAcl ? make_socket_pair() : std::pair<Fd, Fd>();
  Fd fanotify = open_fanotify();
  auto witness = fanotify ? make_socket_pair() : std::pair<Fd, Fd>();

  std::vector<int> kept{requests.second.get(), deputy.first.get(), fanotify.get(),
                        witness.first.get(), init.get()};
  for (const OpenTree& tree : trees.all()) kept.push_back(tree.top.fd());
  const std::uint64_t quiet_until = mark_unsettled(brief);
  start_process(kept, [&] {
    KeeperStart start{.stored = StoredFindings::read(brief.state_directory),
                      .quiet_until = quiet_until,
                      .supervisor = std::move(requests.second),
                      .deputy = std::move(deputy.first),
                      .fanotify = std::move(fanotify),
                      .witness = std::move(witness.first),
                      .init = duplicate(init.get())};
    if (brief.mode == ShareMode::kAcl) start.ledger.emplace(brief.ledger_path());
    drop_bounding_set();
    become(brief.owner);
    forbid_new_privileges();
    keep(brief, trees, std::move(start));
  });
  if (deputy.second) {
    start_process({deputy.second.get()}, [&] { run_deputy(brief, deputy.second.get()); });
  }
  if (fanotify) {
    // The network namespace too, so that /proc/PID/net there shows nothing of the host's.
    check(::setns(init.get(), CLONE_NEWPID | CLONE_NEWNET), "enter the sandbox");
    start_process({fanotify.get(), witness.second.get()},
                  [&] { run_witness(brief, fanotify.get(), witness.second.get()); });
  }
  return std::move(requests.first);
}

void mount_requested_cover(const Brief& brief, std::string_view request) {
  const auto end = request.find('\0', 1);
  if (end == std::string_view::npos || request[0] < 0 ||
      request[0] > static_cast<char>(CoverKind::kSubstitute)) {
    throw Error("a request for a cover is malformed");
  }
  const Cover cover{std::string(request.substr(1, end - 1)), static_cast<CoverKind>(request[0]),
                    std::string(request.substr(end + 1))};
  if (std::ranges::none_of(brief.trees,
                           [&](const auto& tree) { return is_within(cover.path, tree.path); })) {
    throw Error("a cover is outside the shared trees");
  }
  apply_cover(cover, brief.owner);
}

}  // namespace

int supervise(const std::string& request_path) {
  // The keeper ends when the sandbox has, which cannot happen while the witness is unreaped.
  static_cast<void>(std::signal(SIGTERM, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
  const Json request = parse_json(read_file(request_path), request_path);
  const auto brief = request.at("brief").get<Brief>();
  const Fd init = open_process(request.at("init").get<pid_t>());
  if (!init) return 0;
  const Fd state = open_file(brief.state_directory, O_PATH | O_DIRECTORY);
  const Fd requests = start_workers(brief, init);

  check(::setns(init.get(), CLONE_NEWNS), "enter the sandbox");
  // The state directory has no path in there.
  check(::fchdir(state.get()), "enter", brief.state_directory);
  bool settled = false;
  answer_requests(requests.get(), kKeeperMessageLimit, [&](const Packet& packet) {
    if (packet.data.front() == kCoverRequest) {
      mount_requested_cover(brief, std::string_view(packet.data).substr(1));
    } else if (packet.data.front() == kStoreRequest && packet.descriptors.size() == 1) {
      replace_file(kKeptFindingsName,
                   read_all(packet.descriptors.front().get(), kFindingsLimit, "the findings"),
                   0600);
    } else if (packet.data.front() == kSettledRequest) {
      remove_file(base_name(brief.unsettled_path()));
      settled = true;
    }
  });
  return settled || wait_readable(init.get(), std::chrono::milliseconds(0)) ? 0 : 1;
}

}  // namespace agentuser
