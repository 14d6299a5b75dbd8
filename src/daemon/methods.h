// The daemon's D-Bus methods. method_table.cpp lists them, with what each needs.
#pragma once

#include <vector>

#include "agents/lifecycle.h"
#include "bus/manager_service.h"
#include "bus/polkit.h"
#include "daemon/options.h"

namespace agentuser {

/// A call that has been authorised.
struct Call {
  const BusRequest& request;
  Identity caller;
  Options options;
  /// The agent that it names, if the method takes one. Handlers fill it in when they make one.
  AgentPtr agent;
  /// What the audit trail says besides who did what to which agent. Never a secret.
  std::string detail;
  /// Cleared by a handler that turned out to change nothing.
  bool audited = true;
};

class Methods {
 public:
  Methods(Registry& registry, Sandboxes& sandboxes, Lifecycle& lifecycle, EventLoop& loop)
      : registry_(registry), sandboxes_(sandboxes), lifecycle_(lifecycle), loop_(loop) {}

  // Agents and their settings.
  BusReply create(Call& call);
  BusReply modify(Call& call);
  BusReply destroy(Call& call);
  BusReply list(Call& call);
  BusReply allow(Call& call);
  BusReply deny(Call& call);
  BusReply set_secret(Call& call);
  BusReply remove_secret(Call& call);
  BusReply list_secrets(Call& call);

  // Their sandboxes.
  BusReply run(Call& call);
  BusReply status(Call& call);
  BusReply log(Call& call);
  BusReply sync(Call& call);
  BusReply stop(Call& call);
  BusReply freeze(Call& call);
  BusReply thaw(Call& call);
  BusReply check(Call& call);

  // What waits for the owner's decision.
  BusReply questions(Call& call);
  BusReply answer(Call& call);
  BusReply open_changes(Call& call);
  BusReply discard(Call& call);

 private:
  BusReply change_rule(Call& call, const std::string& host, bool allows);
  void update_sandbox(const Record& record);

  Registry& registry_;
  Sandboxes& sandboxes_;
  Lifecycle& lifecycle_;
  EventLoop& loop_;
};

std::vector<BusMethod> method_table(Methods& methods, const Registry& registry, Polkit& polkit);

}  // namespace agentuser
