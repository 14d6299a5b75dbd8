// The daemon's names on the bus.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace agentuser::bus {

/// The service and its interface have one name.
inline constexpr char kManagerName[] = "org.agentuser.Manager1";
inline constexpr char kManagerPath[] = "/org/agentuser/Manager1";
inline constexpr std::size_t kMaxOptionsBytes = 1U << 20U;

}  // namespace agentuser::bus
