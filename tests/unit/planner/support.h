#pragma once

#include <gmock/gmock.h>

#include "lib/protocol/planner.h"
#include "lib/settings/document.h"
#include "planner/proposal.h"

namespace agentuser::planner {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

inline Json document_of(std::string_view toml) {
  return settings::read_settings_toml(toml, "agent.toml", {"/home/ada", "/home/ada/src/site"});
}

inline ConfigFiles policy_files(const std::string& toml) { return {{"policy.toml", {toml}}}; }

/// An agent that is about to be created, on a machine that can enforce everything.
inline AgentFacts new_agent(const std::string& policy = "") {
  return {.name = "site",
          .uid = 65536,
          .owner = {.name = "ada", .uid = 1000, .gid = 1000, .home = "/home/ada"},
          .created = current_time(),
          .document = Json::object(),
          .trees = {{.path = "/home/ada/src/site"}},
          .policy = policy_files(policy),
          .enforceable = {true, true, true, true, true, true}};
}

inline ProposedSettings propose(const AgentFacts& agent, std::string_view toml) {
  return propose_settings({agent, {.edit = {{"set", document_of(toml)}}}});
}

/// An agent that was created with these settings under no policy, and is now under `policy`.
inline AgentFacts existing_agent(std::string_view toml, const std::string& policy = "") {
  AgentFacts agent = new_agent();
  const ProposedSettings proposed = propose(agent, toml);
  agent.document = proposed.document;
  agent.granted = proposed.permit.settings;
  agent.policy = policy_files(policy);
  return agent;
}

/// A preset with a key. The tests bring their own, since none is installed where they run.
inline ConfigFiles presets_with_a_key() {
  return {{"acme.toml", {R"([key]
variable = "ACME_API_KEY"
base_url_variable = "ACME_BASE_URL"
upstream = "https://api.acme.example"
header = "x-api-key"
)"}}};
}

/// Matches a function that throws an Error of this kind, with `text` in its cause.
inline auto IsRefused(ErrorKind kind, const std::string& text) {
  return testing::Throws<Error>(AllOf(testing::Property(&Error::kind, kind),
                                      testing::Property(&Error::what, HasSubstr(text))));
}

}  // namespace agentuser::planner
