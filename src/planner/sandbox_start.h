// What a sandbox was started with, and whether it can follow new settings without a restart.
#pragma once

#include "lib/protocol/codec.h"
#include "lib/settings/ceiling.h"
#include "lib/settings/settings.h"

namespace agentuser::planner {

/// Root keeps it beside the sandbox. A sandbox runs on through an upgrade, so a key cannot
/// change, and a new one must be optional.
struct SandboxStart {
  Json settings;
  std::vector<std::string> expose_roots;
  std::vector<std::string> exposed;
  /// From the owner's tools, PATH included.
  std::map<std::string, std::string> environment;
  std::vector<std::string> hosts;
  /// As in OwnerTools.
  std::optional<std::map<std::string, std::string>> providers;
  std::optional<std::string> authorities;
  /// The policy's [system] expose.
  std::optional<std::vector<std::string>> system_expose;
  /// The agent can change neither, since they are found before it runs.
  std::optional<std::vector<Remote>> remotes;
  std::optional<std::vector<std::string>> sign_in_addresses;

  AGENTUSER_FIELDS(settings, expose_roots, exposed, environment, hosts, providers, authorities,
                   system_expose, remotes, sign_in_addresses)
};

SandboxStart parse_sandbox_start(const Opaque& text);

/// Whether the running sandbox gives something that is now forbidden, and that only a restart can
/// take away.
bool must_restart(const SandboxStart& start, const settings::Settings& wanted,
                  const settings::Ceiling& ceiling);
/// Whether the policy has stopped showing a path that the running sandbox has.
bool shows_withdrawn_path(const SandboxStart& start, const std::vector<std::string>& system_expose);
/// Whether a sandbox started now would look different from inside.
bool view_differs(const settings::Settings& started, const settings::Settings& wanted);

}  // namespace agentuser::planner
