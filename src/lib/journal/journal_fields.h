// How an event is laid out in a journal entry.
#pragma once

#include <string_view>

namespace agentuser::journal {

inline constexpr std::string_view kFieldPrefix = "AGENTUSER_";
inline constexpr std::string_view kAgentField = "AGENTUSER_UID=";
inline constexpr std::string_view kKindField = "AGENTUSER_EVENT=";
inline constexpr std::string_view kMessageField = "MESSAGE=";

}  // namespace agentuser::journal
