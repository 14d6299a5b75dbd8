// How an agent's bridge is reached. systemd holds its sockets, and starts it at the first request.
#pragma once

#include <array>
#include <string>

#include "lib/base/fd.h"

namespace agentuser::inline protocol {

/// In a sandbox's view directory, and in its gateway's.
inline constexpr char kBridgeSocketName[] = "bridge";

/// The descriptors on which systemd passes those two. The gateway's comes first, so that a paste is
/// noted before the agent's request for it is read.
inline constexpr std::array kBridgeListeners{3, 4};

/// Each bridge, and nobody else, sees its agent's directories at these two paths.
inline constexpr char kBridgeConfigMount[] = "/run/agentuser-bridge/config";
inline constexpr char kBridgeStoreMount[] = "/run/agentuser-bridge/store";
/// The files in the first: a BridgeConfig, and the LentRemotes of the sandbox's start.
inline constexpr char kBridgeRulesName[] = "rules";
inline constexpr char kBridgeRemotesName[] = "remotes";

/// What agentuser's own programs tell the bridge. A space and an argument follow the last two.
inline constexpr char kQuestionHint[] = "question";
inline constexpr char kFlaggedHint[] = "flagged";
inline constexpr char kLimitHint[] = "limit";
inline constexpr char kPasteHint[] = "paste";

/// Never blocks or throws. Returns the connection, which the bridge closes once it has acted, or
/// nothing if the agent has no bridge.
Fd hint_to_bridge(const std::string& directory, const std::string& hint);

}  // namespace agentuser::inline protocol
