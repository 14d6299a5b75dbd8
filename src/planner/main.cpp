// agentuser-planner: parses settings, policy, presets, host rules, the keeper's state and the
// journal for the daemon. It has a uid of its own and no privilege. Each request gets a process, so
// one owner's input cannot affect the answer about another's agent.
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/forking_server.h"
#include "lib/protocol/job.h"
#include "planner/gateway_replies.h"
#include "planner/journal_reader.h"
#include "planner/layer_seed.h"
#include "planner/live_settings.h"
#include "planner/owner_view.h"
#include "planner/permit.h"
#include "planner/proposal.h"
#include "planner/reports.h"
#include "planner/secrets.h"
#include "planner/system_view.h"

namespace agentuser::planner {
namespace {

using Handler = std::function<Opaque(std::string_view request)>;

template <typename Request>
std::pair<const std::string, Handler> handled_by(
    typename Request::Reply (*handler)(const Request&)) {
  return {Request::kKind,
          [handler](std::string_view request) { return pack(handler(unpack<Request>(request))); }};
}

Opaque answer(const std::string& text) {
  const std::map<std::string, Handler> handlers{
      handled_by(permit_for),     handled_by(propose_settings),    handled_by(plan_owner_view),
      handled_by(plan_live),      handled_by(describe_secrets),    handled_by(read_questions),
      handled_by(status_report),  handled_by(brief_status_report), handled_by(summary_report),
      handled_by(files_report),   handled_by(log_report),          handled_by(plan_system_view),
      handled_by(plan_layer_seed)};
  const auto call = unpack<PlannerCall>(text);
  if (!handlers.contains(call.kind))
    throw Error("the planner is of another version",
                "sudo systemctl restart agentuserd-planner agentuserd");
  return handlers.at(call.kind)(call.request.bytes);
}

void serve_request(Fd connection) {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    check(::dup2(connection.get(), stream), "take a connection");
  serve_job(answer);
  // The daemon need not wait while this process is taken apart.
  ::shutdown(connection.get(), SHUT_WR);
}

}  // namespace

}  // namespace agentuser::planner

int main() {
  using namespace agentuser;
  using namespace agentuser::planner;
  return run_and_log([] {
    // The processes share a uid, and must not be able to look into each other.
    check(::prctl(PR_SET_DUMPABLE, 0), "forbid tracing");
    serve_in_child_processes(serve_request);
  });
}
