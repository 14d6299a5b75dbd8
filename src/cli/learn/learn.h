// From what a command lacked to the settings that would give it that.
#pragma once

#include "cli/learn/trace.h"
#include "lib/base/agent_name.h"
#include "lib/base/credentials.h"
#include "lib/settings/settings.h"

namespace agentuser::cli::learn {

inline constexpr std::size_t kMaxProposals = 64;

struct LearnRequest {
  AgentName name;
  /// The caller.
  Identity owner;
  std::string project;
  settings::Settings settings;
  /// The policy's.
  std::vector<std::string> expose_roots = {"/srv", "/data", "/nix"};
  Trace trace;
  /// The `rule` of each connection that was denied meanwhile.
  std::vector<std::string> denied;
};

struct SettingsProposal {
  /// For --config, which replaces lists, so each list also holds what the agent has already. Only
  /// a comment if nothing was lacking.
  std::string toml;
  /// Sentences for the owner. Both members are safe to write to a terminal.
  std::vector<std::string> notes;
};

/// Looks at the owner's files, with the caller's rights, and changes nothing.
SettingsProposal propose_settings(const LearnRequest& request);

}  // namespace agentuser::cli::learn
