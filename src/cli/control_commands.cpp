#include <unistd.h>

#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/views/agent_views.h"
#include "cli/views/format.h"
#include "lib/net/host_rule.h"
#include "lib/settings/document.h"

namespace agentuser::cli {
namespace {

/// The rule that the last attempt on this host would have needed, if the agent still lacks it: one
/// for another port, or for the local address that a name leads to.
std::vector<std::string> missing_rule_warnings(DaemonLink& daemon, const std::string& name,
                                               const std::string& rule) {
  const net::HostRule allowed = net::HostRule::parse(rule);
  std::optional<LogEvent> last;
  for (const Json& entry : daemon.call<LogReply>("Log", name, {{"limit", 200}}).events) {
    auto event = decode_reply<LogEvent>(entry);
    if (event.host && allowed.matches(*event.host)) last = std::move(event);
  }
  if (!last || !last->rule) return {};
  const net::HostRule needed = net::HostRule::parse(*last->rule);
  const auto status = daemon.call<BriefStatusReply>("Status", name, {{"brief", true}});
  const auto covers = [&](const net::HostRule& stored) {
    return (needed.range() ? stored.matches(needed.range()->first())
                           : stored.matches(*last->host)) &&
           (!needed.port() || stored.allows_port(*needed.port()));
  };
  if (std::ranges::any_of(
          net::parse_rules(settings::settings_from_json(status.settings).network.allow), covers))
    return {};
  return {"Its last attempt on " + *last->host + " also needs: agentuser allow " + name + " " +
          shell_quote(*last->rule)};
}

}  // namespace

int sync_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  const auto files = DaemonLink().call_with_progress<FilesReply>("Sync", name, {});
  views::print_remark(views::format_warnings(files.warnings, files.flagged));
  views::print_result("Synced the files of agent-" + name + ".\n");
  return 0;
}

int state_command(const Invocation& invocation) {
  struct Transition {
    Verb verb;
    const char* method;
    const char* done;
    /// With --all, the command applies to agents in this state. Null means any but "stopped".
    const char* from;
  };
  static constexpr std::array<Transition, 3> kTransitions{{
      {Verb::kStop, "Stop", "Stopped", nullptr},
      {Verb::kFreeze, "Freeze", "Froze", "running"},
      {Verb::kThaw, "Thaw", "Thawed", "frozen"},
  }};
  const Transition& change = *std::ranges::find(kTransitions, invocation.verb, &Transition::verb);
  DaemonLink daemon;
  const auto apply = [&](const std::string& name) {
    daemon.call(change.method, name, {});
    views::print_result(std::string(change.done) + " agent-" + printable(name) + ".\n");
  };
  if (invocation.name) {
    apply(*invocation.name);
    return 0;
  }
  int status = 0;
  bool found = false;
  for (const AgentRow& agent :
       daemon.call<std::vector<AgentRow>>("List", "", {{"all", ::geteuid() == 0}})) {
    if (change.from == nullptr ? agent.state == "stopped" : agent.state != change.from) continue;
    found = true;
    try {
      apply(agent.name);
    } catch (const Error& error) {
      // An agent that was destroyed meanwhile needs nothing. After any other failure, the loop
      // still goes on to the remaining agents.
      if (error.kind() == ErrorKind::kNotFound) continue;
      views::print_remark("agentuser: " + describe(error) + "\n");
      status = 1;
    }
  }
  if (!found) {
    views::print_remark(std::string("agentuser: ") +
                        (::geteuid() == 0 ? "no agent" : "no agent of yours") + " is " +
                        (change.from == nullptr ? "running" : change.from) + "\n");
  }
  return status;
}

int host_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  const bool allow = invocation.verb == Verb::kAllow;
  DaemonLink daemon;
  const auto reply = daemon.call<RuleReply>(allow ? "Allow" : "Deny", name,
                                            {{"host", invocation.operand.value()}});
  views::print_result((allow ? "Allowed " : "Denied ") + printable(reply.rule) + " for agent-" +
                      name + ".\n");
  views::print_remark(views::format_warnings(reply.warnings));
  // The rule is stored, so a failure from here on must not say otherwise.
  if (allow)
    run_and_log([&] {
      views::print_remark(views::format_warnings(missing_rule_warnings(daemon, name, reply.rule)));
    });
  return 0;
}

}  // namespace agentuser::cli
