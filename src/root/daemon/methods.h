// The daemon's D-Bus methods. method_table.cpp lists them, with what each needs.
#pragma once

#include "lib/bus/manager_service.h"
#include "lib/bus/polkit.h"
#include "root/agents/lifecycle.h"
#include "root/daemon/options.h"

namespace agentuser::root::daemon {

/// A call that has been authorised.
struct Call {
  const bus::BusRequest& request;
  Identity caller;
  Options options;
  /// The agent that it names, if the method takes one. Handlers fill it in when they make one.
  agents::AgentPtr agent;
  /// What the audit trail says besides who did what to which agent. Never a secret.
  std::string detail;
  /// Cleared by a handler that turned out to change nothing.
  bool audited = true;
  /// Set by a handler whose work is done, though it may yet fail to report on it.
  bool has_acted = false;
};

class Methods {
 public:
  Methods(agents::AgentStore& store, agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle,
          agents::Meter& meter, bus::EventLoop& loop)
      : store_(store), sandboxes_(sandboxes), lifecycle_(lifecycle), meter_(meter), loop_(loop) {}

  // Agents and their settings.
  bus::BusReply create(Call& call);
  bus::BusReply fork(Call& call);
  bus::BusReply modify(Call& call);
  bus::BusReply set_owner(Call& call);
  bus::BusReply destroy(Call& call);
  bus::BusReply reclaim(Call& call);
  bus::BusReply list(Call& call);
  bus::BusReply allow(Call& call);
  bus::BusReply deny(Call& call);
  bus::BusReply set_secret(Call& call);
  bus::BusReply remove_secret(Call& call);
  bus::BusReply list_secrets(Call& call);
  bus::BusReply login(Call& call);
  bus::BusReply logout(Call& call);

  // Their sandboxes.
  bus::BusReply run(Call& call);
  bus::BusReply paste(Call& call);
  bus::BusReply status(Call& call);
  bus::BusReply log(Call& call);
  bus::BusReply sync(Call& call);
  bus::BusReply stop(Call& call);
  bus::BusReply freeze(Call& call);
  bus::BusReply thaw(Call& call);
  bus::BusReply usage(Call& call);
  bus::BusReply check(Call& call);

  // What waits for the owner's decision.
  bus::BusReply questions(Call& call);
  bus::BusReply answer(Call& call);
  bus::BusReply open_changes(Call& call);
  bus::BusReply discard(Call& call);

 private:
  bus::BusReply make_agent(Call& call, const agents::Creation& creation);
  bus::BusReply change_rule(Call& call, const std::string& host, bool allows);
  /// Returns the OwnerTools that it has stored. Hold the agent's lock.
  Opaque renew_tools(agents::Agent& agent, const agents::AgentPermit& permit);
  /// Those of the caller, or of the members of the group that the call names.
  void update_shared_sandboxes(Call& call, bool renews_tools);
  void update_sandbox(agents::Agent& agent, const std::optional<Opaque>& tools = {});

  agents::AgentStore& store_;
  agents::Sandboxes& sandboxes_;
  agents::Lifecycle& lifecycle_;
  agents::Meter& meter_;
  bus::EventLoop& loop_;
};

std::vector<bus::BusMethod> method_table(Methods& methods, const agents::AgentStore& store,
                                         bus::Polkit& polkit);

}  // namespace agentuser::root::daemon
