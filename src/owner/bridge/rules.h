// What the owner's settings and the policy let the bridge do. Each check throws an Error that says
// which command would allow it.
#pragma once

#include "lib/protocol/bridge.h"

namespace agentuser::owner::bridge {

/// `host` is a name or an address. It is looked up only if a rule is about addresses.
void require_reachable(const BridgeConfig& config, const std::string& host, std::uint16_t port);

/// Whether it is one of the presets' sign-in addresses, with each of that one's parameters exactly
/// once.
bool is_sign_in_address(const BridgeConfig& config, const std::string& url);

struct RefUpdate {
  std::string ref;
  bool deletes = false;
  /// The branch would lose commits.
  bool rewrites = false;
};

void require_pushable(const BridgeConfig& config, const RefUpdate& update);

/// "ask your user to run: agentuser modify NAME FLAGS".
std::string advice_to_modify(const BridgeConfig& config, const std::string& flags);

}  // namespace agentuser::owner::bridge
