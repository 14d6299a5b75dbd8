// The uids that agents may be given.
#pragma once

#include <cstdint>

namespace agentuser::inline base {

/// The uids below this one belong to the system's own accounts.
inline constexpr std::uint64_t kLowestAgentUid = 1000;
/// These and the uids between them belong to systemd's dynamic users and to `nobody`.
inline constexpr std::uint64_t kFirstReservedUid = 61184;
inline constexpr std::uint64_t kLastReservedUid = 65535;
/// Many programs mishandle a uid that is negative as a signed number.
inline constexpr std::uint64_t kHighestAgentUid = INT32_MAX;

constexpr bool is_agent_uid_range(std::uint64_t first, std::uint64_t last) {
  return kLowestAgentUid <= first && first <= last && last <= kHighestAgentUid &&
         (last < kFirstReservedUid || first > kLastReservedUid);
}

/// How many uids, and gids of the same numbers, an agent with root inside has to itself.
inline constexpr std::uint32_t kPrivateIds = 65536;

constexpr bool is_private_id_range(std::uint64_t first, std::uint64_t last) {
  return first > kLastReservedUid && first + kPrivateIds - 1 <= last && last <= kHighestAgentUid;
}

}  // namespace agentuser::inline base
