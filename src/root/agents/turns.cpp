#include "root/agents/turns.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "lib/base/cgroup.h"
#include "lib/protocol/keeper_messages.h"
#include "lib/protocol/runtime_files.h"
#include "root/agents/sandboxes.h"

namespace agentuser::root::agents {
namespace {

using namespace std::chrono_literals;

/// The keeper's kDone, or nothing if it has not caught up within `patience`.
std::optional<Packet> await_keeper(const Record& record, char request,
                                   std::chrono::seconds patience) try {
  const std::string socket = RuntimeFiles(record.uid).keeper_socket;
  // The sandbox has stopped, or an earlier release started its keeper.
  if (!path_exists(socket)) return Packet();
  const Fd keeper = connect_to(socket, SOCK_SEQPACKET | SOCK_NONBLOCK);
  send_packet(keeper.get(), {&request, 1});
  const auto began = std::chrono::steady_clock::now();
  while (std::chrono::steady_clock::now() < began + patience && wait_readable(keeper.get(), 3s)) {
    auto reply = receive_packet(keeper.get(), 1);
    // A login holds no lock here, so this wait delays nothing else.
    if (reply && reply->data == kKeepWaiting && request == kLoginRequest) patience = 5min;
    if (!reply || (reply->data != kWorking && reply->data != kKeepWaiting))
      return reply && reply->data == kDone ? std::move(reply) : std::nullopt;
  }
  return std::nullopt;
} catch (const SystemError&) {
  return std::nullopt;
}

/// A process closes its descriptors, which is how a logout shows, just before it leaves its scope.
bool becomes_idle(const Record& record) {
  const auto is_exiting = [](pid_t process) {
    const Fd memory(
        ::open(("/proc/" + std::to_string(process) + "/statm").c_str(), O_RDONLY | O_CLOEXEC));
    char size = '0';
    return ::read(memory.get(), &size, 1) < 1 || size == '0';
  };
  const Cgroup slice(record.units().cgroup());
  for (int attempt = 0; attempt < 200; ++attempt) {
    const auto scopes = login_scopes(record);
    if (scopes.empty()) return true;
    for (const auto& scope : scopes) {
      if (!std::ranges::all_of(slice.child(scope).processes(), is_exiting)) return false;
    }
    std::this_thread::sleep_for(500us);
  }
  return false;
}

bool try_to_end_turn(Agent& agent) {
  // The first wait can be long and usually finds nothing to hand back, so it holds up no login.
  auto reply = becomes_idle(*agent.record()) ? await_keeper(*agent.record(), kIdleRequest, 120s)
                                             : std::nullopt;
  if (!reply || reply->descriptors.empty()) return reply.has_value();

  // Under the lock no login can begin, so nothing changes a file between the guard's look at it
  // and its hand-back.
  const auto lock = agent.lock();
  const auto record = agent.record();
  if (record->phase != Phase::kReady || !login_scopes(*record).empty()) return false;
  reply = await_keeper(*record, kIdleRequest, 5s);
  if (reply && !reply->descriptors.empty()) {
    workspace_of(*record, record->grant)
        ->hand_back_listed(
            {read_all(reply->descriptors[0].get(), kMaxKeeperStateBytes, "the agent's files")});
  }
  return reply.has_value();
}

}  // namespace

void begin_turn(Agent& agent) {
  agent.has_turn = true;
  await_keeper(*agent.record(), kLoginRequest, 5s);
}

bool end_turn_if_idle(Agent& agent) {
  const std::scoped_lock one_at_a_time(agent.ending_turn);
  if (!agent.has_turn.exchange(false)) return true;
  // A failure is not tried again before the next login, since it would only repeat.
  bool ended = true;
  run_and_log([&] { ended = try_to_end_turn(agent); });
  if (!ended) agent.has_turn = true;
  return ended;
}

void end_stopped_turn(const Record& record) {
  const auto workspace = workspace_of(record, record.grant);
  const std::string list = workspace->config().agents_files_path();
  auto paths = read_file_if_present(list, kMaxKeeperStateBytes);
  remove_file(list);
  if (paths && record.phase == Phase::kReady) workspace->hand_back_listed({std::move(*paths)});
}

}  // namespace agentuser::root::agents
