// The methods that enter, watch and control sandboxes.

#include "lib/base/unix_socket.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/runtime_files.h"
#include "root/accounts/pam_check.h"
#include "root/agents/gateway_control.h"
#include "root/agents/layers.h"
#include "root/agents/turns.h"
#include "root/daemon/leftovers.h"
#include "root/daemon/login_service.h"
#include "root/daemon/methods.h"
#include "root/daemon/observations.h"
#include "root/daemon/space_guard.h"

namespace agentuser::root::daemon {
namespace {

StatusRequest status_request(agents::Agent& agent, agents::Meter& meter) {
  const auto record = agent.record();
  const agents::AgentPermit permit = agents::current_permit(agent);
  StatusRequest request{.facts = report_facts(*record, permit), .logins = logins_of(*record)};
  const auto note_failure_of = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      request.problems.push_back(to_error_reply(error));
    }
  };
  note_failure_of([&] { agents::require_ready(*record); });
  if (permit.refusal) request.problems.push_back(*permit.refusal);
  const auto locked =
      permit.refusal ? std::nullopt
                     : accounts::last_refusal_by_pam(record->owner_name, std::chrono::minutes(1));
  if (locked) request.problems.push_back(to_error_reply(*locked));
  note_failure_of([&] { agents::workspace_of(*record, record->grant)->check_in_place(); });
  note_failure_of([&] { request.facts.files = agents::stored_file_facts(record->name); });
  if (const auto frozen = agents::why_frozen(*record))
    request.problems.push_back(to_error_reply(*frozen));
  request.budgets = meter.budgets(*record, permit.limits, permit.owner_limits);
  if (permit.tools.root != RootLevel::kNone) {
    request.installed = agents::read_layer_note(*record, "installed");
    request.missing = agents::read_layer_note(*record, "missing");
  }
  if (request.facts.running) {
    request.ports = agents::published_ports(record->uid);
    request.connections = agents::open_connections(record->uid);
  }
  return request;
}

}  // namespace

// agentuser-session is given an account's name and a socket, and nothing that the caller chose. It
// is a service of its own, so that logins inherit none of the daemon's restrictions.
bus::BusReply Methods::run(Call& call) {
  const agents::AgentPtr agent = call.agent;
  const auto lock = agent->lock_shared();
  if (agent->sessions >= kMaxLogins) throw too_many_logins(agent->record()->name);

  auto [callers, sessions] = make_socket_pair();
  Fd connection;
  try {
    connection = connect_to(kSessionSocket);
    send_packet(connection.get(), agent->record()->name.user(), {sessions.get()});
  } catch (const SystemError& error) {
    throw Error(error.what(), "agentuser doctor");
  }
  ++agent->sessions;
  // The session keeps the connection until it ends.
  loop_.watch(std::move(connection), [agent](int /*fd*/) {
    --agent->sessions;
    return false;
  });
  return std::move(callers);
}

// The keys of an administrator in the sandbox say nothing of what the owner wants to paste.
bus::BusReply Methods::paste(Call& call) {
  const auto record = call.agent->record();
  if (is_owner(call.caller, *record)) {
    hint_to_bridge(RuntimeFiles(record->uid).gateway,
                   std::string(kPasteHint) + " " + std::to_string(call.request.pid));
  }
  return "{}";
}

bus::BusReply Methods::status(Call& call) {
  const auto record = call.agent->record();
  // The daemon does this unasked too, so a caller only waits for it.
  if (call.options.flag("settled")) agents::end_turn_if_idle(*call.agent);
  Opaque report;
  if (call.options.flag("brief")) {
    const BriefStatusRequest request{record->project(), record->grant.settings,
                                     agents::stored_file_facts(record->name),
                                     agents::last_denial_of(*record)};
    report = agents::ask_planner(request, &call.agent->last_brief_status);
  } else {
    report = agents::ask_planner(status_request(*call.agent, meter_));
  }
  // No lock was held, so that a long operation can be watched. Check again: the name, and so the
  // files that were read, may now belong to another owner's agent.
  if (store_.find(record->name) != call.agent) throw agents::no_such_agent(record->name);
  return report.bytes;
}

bus::BusReply Methods::log(Call& call) {
  constexpr std::uint64_t kDefaultEvents = 1000;
  constexpr std::uint64_t kMaxEvents = 5000;
  constexpr std::uint64_t kMaxWaitSeconds = 20;
  const auto record = call.agent->record();
  // An earlier agent may have had this uid.
  const auto created = static_cast<std::uint64_t>(record->created.time_since_epoch().count());
  return agents::ask_planner(
             LogRequest{.agent = record->uid,
                        .gateway_unit = record->units().service("gateway"),
                        .bridge_unit = record->units().service("bridge"),
                        .since = std::max(created, call.options.number("since", 0)),
                        .after = call.options.text("after").value_or(""),
                        .limit = std::clamp<std::uint64_t>(
                            call.options.number("limit", kDefaultEvents), 1, kMaxEvents),
                        .wait_seconds = std::min(call.options.number("wait", 0), kMaxWaitSeconds)})
      .bytes;
}

bus::BusReply Methods::sync(Call& call) {
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  agents::require_ready(*record);
  const FileFacts files = lifecycle_.hand_back(*record, call.request.report);
  call.has_acted = true;
  return agents::ask_planner(FilesRequest{record->project(), files}).bytes;
}

bus::BusReply Methods::stop(Call& call) {
  const auto lock = call.agent->lock();
  sandboxes_.stop(*call.agent->record());
  // The agent has stopped whether or not its project can be reached.
  run_and_log([&] { agents::end_stopped_turn(*call.agent->record()); });
  return "{}";
}

bus::BusReply Methods::freeze(Call& call) {
  const auto lock = call.agent->lock();
  sandboxes_.set_frozen(*call.agent->record(), true);
  return "{}";
}

bus::BusReply Methods::thaw(Call& call) {
  const auto lock = call.agent->lock();
  sandboxes_.set_frozen(*call.agent->record(), false);
  return "{}";
}

bus::BusReply Methods::usage(Call& call) {
  // A later time than this would have a date of five digits, which sorts first.
  constexpr std::uint64_t kLatest = 200'000'000'000'000'000;
  const Time since{Time::duration(std::min(call.options.number("since", 0), kLatest))};
  return public_json(
      meter_.report(since, call.options.flag("all") ? std::nullopt : std::optional(call.caller)));
}

bus::BusReply Methods::check(Call& call) {
  const bool fix = call.options.flag("fix");
  std::vector<Problem> problems;
  for (const auto& leftover : find_leftovers(store_, sandboxes_, lifecycle_)) {
    std::string problem = leftover.problem;
    bool fixed = fix && leftover.mend;
    try {
      if (fixed) leftover.mend();
    } catch (const Error& error) {
      problem += std::string(": ") + error.what();
      fixed = false;
    }
    if (fixed) call.detail += (call.detail.empty() ? "fixed: " : "; ") + problem;
    problems.push_back({problem, leftover.remedy, fixed});
  }
  call.audited = fix;
  return public_json(CheckReply{problems, agents::probe_enforceable(), space_problems(store_)});
}

}  // namespace agentuser::root::daemon
