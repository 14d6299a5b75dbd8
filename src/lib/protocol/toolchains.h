// What agentuser-toolchains is asked.
#pragma once

#include "lib/base/credentials.h"
#include "lib/protocol/config_files.h"

namespace agentuser::inline protocol {

/// The settings that decide what is looked for.
struct ToolSettings {
  /// Empty when the presets are those whose program is on the owner's PATH.
  std::optional<std::vector<std::string>> presets;
  std::vector<std::string> copy;
  std::vector<std::string> expose;
  bool allowlist = false;

  AGENTUSER_FIELDS(presets, copy, expose, allowlist)
};

struct ToolsRequest {
  std::string name;
  Identity owner;
  /// Those of kRecordedVariables that the owner had set.
  std::map<std::string, std::string> environment;
  ToolSettings settings;
  /// This agent's writable trees, the project first.
  std::vector<std::string> trees;
  /// Every agent's writable trees. Nothing in them decides what is shared.
  std::vector<std::string> untrusted;
  /// Where the policy lets an owner expose what is not theirs.
  std::vector<std::string> expose_roots;
  ConfigFiles local_presets;

  AGENTUSER_FIELDS(name, owner, environment, settings, trees, untrusted, expose_roots,
                   local_presets)
};

}  // namespace agentuser::inline protocol
