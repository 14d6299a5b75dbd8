// The part of an agent's settings that can change under a running sandbox.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agents/terms.h"
#include "discovery/survey.h"
#include "network/gateway_config.h"

namespace agentuser {

/// What a sandbox was started with. It is kept beside the sandbox, for a restarted daemon.
struct Started {
  Settings settings;
  std::vector<std::string> expose_roots;
  std::vector<std::string> exposed;
  /// From the survey, PATH included.
  std::map<std::string, std::string> environment;
  std::vector<std::string> hosts;
};

Started started_with(const Record& record, const Terms& terms, const Survey& survey);
void save_started(uid_t agent, const Started& started);
std::optional<Started> load_started(uid_t agent);

struct LiveSettings {
  Limits limits;
  Limits owner_limits;
  /// In the modes that have one.
  std::optional<GatewayConfig> gateway;
  /// For the gateway's unit or, in `host` mode, the agent's slice.
  std::vector<std::string> denied_ranges;
  /// The contents of the sandbox's view directory, by name.
  std::map<std::string, std::string> view;

  bool operator==(const LiveSettings&) const = default;
};

LiveSettings live_settings_of(const Record& record, const Terms& terms, const Started& started);

bool has_gateway(NetworkMode mode);
/// Whether the running sandbox gives something that `terms` forbid and only a restart can take
/// away.
bool must_restart(const Started& started, const Terms& terms);
/// Whether a sandbox started now would look different from inside.
bool view_differs(const Settings& started, const Settings& wanted);

}  // namespace agentuser
