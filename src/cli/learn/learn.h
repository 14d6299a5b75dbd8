// Proposes settings that give an agent the files and hosts that a command failed to reach.
#pragma once

#include "cli/learn/trace.h"
#include "lib/base/agent_name.h"
#include "lib/base/credentials.h"
#include "lib/settings/settings.h"

namespace agentuser::cli::learn {

inline constexpr std::size_t kMaxProposals = 64;

struct LearnRequest {
  AgentName name;
  /// The owner is also the caller.
  Identity owner;
  std::string project;
  settings::Settings settings;
  /// The policy lets an owner expose other users' files only below these directories.
  std::vector<std::string> expose_roots = {"/srv", "/data", "/nix"};
  Trace trace;
  /// Holds the `rule` of each connection that was denied while the command ran.
  std::vector<std::string> denied;
};

struct SettingsProposal {
  /// The text is for --config, which replaces lists, so each list also holds what the agent has
  /// already. It is only a comment if nothing was lacking.
  std::string toml;
  /// These are sentences for the owner. Both members are safe to write to a terminal.
  std::vector<std::string> notes;
};

/// Looks at the owner's files, with the caller's rights, and changes nothing.
SettingsProposal propose_settings(const LearnRequest& request);

}  // namespace agentuser::cli::learn
