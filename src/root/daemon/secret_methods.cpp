// The methods that store, list and remove secrets. No value leaves root except for the agent's own
// gateway or environment.
#include "root/agents/sandbox_inputs.h"
#include "root/daemon/methods.h"

namespace agentuser::root::daemon {

void Methods::update_sandbox(agents::Agent& agent, const std::optional<Opaque>& tools) {
  const auto record = agent.record();
  if (agents::state_of(*record) == agents::SandboxState::kStopped) return;
  try {
    sandboxes_.update(*record, agents::require_permit(agent), agents::Occasion::kChange, tools);
  } catch (const std::exception&) {
    sandboxes_.stop(*record);  // Otherwise a key that was taken away would stay in use.
    throw;
  }
}

bus::BusReply Methods::set_secret(Call& call) {
  const std::string variable = call.options.required_text("variable");
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  const AgentName name = record->name;
  const agents::AgentPermit permit = agents::require_permit(*call.agent);
  // The key goes to the provider that the owner uses now, which may be new since the last start.
  const FoundTools found = agents::find_owner_tools(*record, permit, store_.trees_besides(name));
  agents::store_owner_tools(name, found);
  const SecretRow row = agents::ask_planner(SecretsRequest{name.str(),
                                                           {{variable, ""}},
                                                           read_local_presets(),
                                                           permit.settings,
                                                           found.tools,
                                                           true})
                            .at(0);
  agents::store_secret(name, variable, call.options.required_text("value"), row.host);
  update_sandbox(*call.agent, found.tools);
  call.detail = variable;
  return public_json(row);
}

bus::BusReply Methods::remove_secret(Call& call) {
  call.detail = call.options.required_text("variable");
  const auto lock = call.agent->lock();
  agents::forget_secret(call.agent->record()->name, call.detail);
  update_sandbox(*call.agent);
  return "{}";
}

bus::BusReply Methods::list_secrets(Call& call) {
  // The lock keeps the name from passing to someone else's agent meanwhile.
  const auto lock = call.agent->lock_shared();
  const AgentName name = call.agent->record()->name;
  const auto variables = agents::hosts_of(agents::load_secrets(name));
  if (variables.empty()) return "[]";
  return public_json(agents::ask_planner(SecretsRequest{
      name.str(), variables, read_local_presets(), agents::current_permit(*call.agent).settings,
      agents::stored_owner_tools(name)}));
}

}  // namespace agentuser::root::daemon
