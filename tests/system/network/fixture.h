// What the network tests share.
#pragma once

#include <initializer_list>

#include "support/lab.h"

namespace agentuser::lab {

using testing::HasSubstr;
using testing::Not;

/// Its time limit turns a dropped packet, which would hang, into a failure that no test expects.
inline Arguments curl(const Arguments& arguments) {
  return concat({"curl", "-sSg", "--max-time", "60"}, arguments);
}

inline Arguments fetch(const std::string& url) { return curl({url}); }

inline ResultMatcher IsGreeted() { return Prints("hello from"); }
inline ResultMatcher IsNotResolved() { return FailsWith("Could not resolve host"); }
/// curl's statuses for a reset that comes while it connects, shakes hands, sends or receives.
inline ResultMatcher IsReset() {
  return testing::AnyOf(ExitsWith(7), ExitsWith(35), ExitsWith(52), ExitsWith(55), ExitsWith(56));
}

inline Arguments allowlist(std::initializer_list<const char*> rules) {
  Arguments flags{"--network", "allowlist"};
  for (const char* rule : rules) flags = concat(flags, {"--allow", rule});
  return flags;
}

/// Waits for an entry that has all these fields. A text need only be part of the entry's.
inline testing::AssertionResult logs(const Agent& agent, const Json& fields) {
  const auto fits = [&](const Json& entry) {
    for (const auto& field : fields.items()) {
      const Json value = entry.value(field.key(), Json());
      const bool holds = value.is_string() && field.value().is_string() &&
                         value.get<std::string>().find(field.value()) != std::string::npos;
      if (!holds && value != field.value()) return false;
    }
    return true;
  };
  Json log;
  if (eventually([&] { return std::ranges::any_of(log = agent.log(), fits); })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "no entry with " << fields << " in " << log.dump(1);
}

inline testing::AssertionResult logs_denial(const Agent& agent, const std::string& host,
                                            const std::string& reason) {
  return logs(agent,
              {{"event", "connection"}, {"verdict", "denied"}, {"host", host}, {"reason", reason}});
}

inline std::string gateway_unit(const Agent& agent) {
  return "agentuser-gateway-" + std::to_string(agent.uid()) + ".service";
}

inline std::string gateway_pid(const Agent& agent) {
  return root().run({"systemctl", "show", "--value", "-pMainPID", gateway_unit(agent)}).text();
}

inline Change policy(const std::string& text) {
  const std::string file = "/etc/agentuser/policy.d/network-test.toml";
  return {quote({"printf", "%s\\n", text}) + " >" + file, "rm " + file};
}

}  // namespace agentuser::lab
