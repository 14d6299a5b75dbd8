// The methods that enter, watch and control sandboxes.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/locations.h"
#include "base/process.h"
#include "base/unix_socket.h"
#include "daemon/background.h"
#include "daemon/leftovers.h"
#include "daemon/login_service.h"
#include "daemon/methods.h"
#include "daemon/reports.h"
#include "events/reader.h"

namespace agentuser {
namespace {

/// Before it moves a process to another cgroup, the kernel waits out an RCU grace period, unless it
/// has just done so. Moving the daemon to where it is already lets that wait pass while the session
/// program loads.
void prepare_for_migration() { Cgroup::own().adopt(::getpid()); }

}  // namespace

// The session program is given an account's name and a socket, and nothing that the caller chose.
// It reads the socket only after PAM has confined it and it has become the agent.
BusReply Methods::run(Call& call) {
  const AgentPtr agent = call.agent;
  const auto lock = agent->lock_shared();
  if (agent->sessions >= kMaxLogins) throw too_many_logins(agent->record()->name);
  in_background(prepare_for_migration);
  auto [callers, sessions] = make_socket_pair();
  Command command{.arguments = {kSessionProgram, agent->record()->name.user()}};
  command.descriptors = {-1, -1, STDERR_FILENO, sessions.get()};
  Child child(command);
  Fd process = open_process(child.pid());
  agentuser::check(process.get(), "watch the session");
  ++agent->sessions;
  loop_.watch(std::move(process), [agent, pid = child.release()](int /*fd*/) {
    ::waitpid(pid, nullptr, 0);
    --agent->sessions;
    return false;
  });
  return std::move(callers);
}

BusReply Methods::status(Call& call) {
  const auto record = call.agent->record();
  const Json report = call.options.flag("brief") ? brief_report(*record) : status_report(*record);
  // No lock was held, so that a long operation can be watched. But its files go by the name.
  if (registry_.find(record->name) != call.agent) throw no_such_agent(record->name);
  return dump_json(report);
}

BusReply Methods::log(Call& call) {
  constexpr std::uint64_t kDefaultEvents = 1000;
  constexpr std::uint64_t kMaxEvents = 5000;
  constexpr std::uint64_t kMaxWaitSeconds = 20;
  const auto record = call.agent->record();
  // An earlier agent may have had this uid.
  const auto created = static_cast<std::uint64_t>(record->created.time_since_epoch().count());
  return dump_json(log_report(read_events(
      {.agent = record->uid,
       .gateway_unit = record->units().service("gateway"),
       .since = std::max(created, call.options.number("since", 0)),
       .after = call.options.text("after").value_or(""),
       .limit =
           std::clamp<std::uint64_t>(call.options.number("limit", kDefaultEvents), 1, kMaxEvents),
       .wait = std::chrono::seconds(std::min(call.options.number("wait", 0), kMaxWaitSeconds))})));
}

BusReply Methods::sync(Call& call) {
  const auto lock = call.agent->lock();
  require_ready(*call.agent->record());
  return dump_json(
      sharing_report(lifecycle_.hand_back(*call.agent->record(), call.request.report)));
}

BusReply Methods::stop(Call& call) {
  const auto lock = call.agent->lock();
  sandboxes_.stop(*call.agent->record());
  return "{}";
}

BusReply Methods::freeze(Call& call) {
  const auto lock = call.agent->lock();
  sandboxes_.set_frozen(*call.agent->record(), true);
  return "{}";
}

BusReply Methods::thaw(Call& call) {
  const auto lock = call.agent->lock();
  sandboxes_.set_frozen(*call.agent->record(), false);
  return "{}";
}

BusReply Methods::check(Call& call) {
  const bool fix = call.options.flag("fix");
  Json problems = Json::array();
  for (const auto& leftover : find_leftovers(registry_, sandboxes_, lifecycle_)) {
    std::string problem = leftover.problem;
    bool fixed = fix && leftover.mend;
    try {
      if (fixed) leftover.mend();
    } catch (const Error& error) {
      problem += std::string(": ") + error.what();
      fixed = false;
    }
    if (fixed) call.detail += (call.detail.empty() ? "fixed: " : "; ") + problem;
    problems.push_back({{"problem", problem}, {"remedy", leftover.remedy}, {"fixed", fixed}});
  }
  call.audited = fix;
  const Enforceable can = probe_enforceable();
  return dump_json({{"problems", problems},
                    {"enforceable",
                     {{"memory", can.memory},
                      {"cpu", can.cpu},
                      {"tasks", can.tasks},
                      {"ip_filter", can.ip_filter}}}});
}

}  // namespace agentuser
