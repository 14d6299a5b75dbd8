// The daemon's names on the bus, and how its errors travel.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/error.h"

namespace agentuser {

/// The service and its interface have one name.
inline constexpr char kManagerName[] = "org.agentuser.Manager1";
inline constexpr char kManagerPath[] = "/org/agentuser/Manager1";
inline constexpr std::size_t kMaxOptionsBytes = 1U << 20U;

struct BusError {
  std::string name;
  /// The cause, and on a second line the next step.
  std::string message;
};

BusError to_bus_error(const std::exception& error);
/// Empty if the error is not one of the daemon's.
std::optional<Error> from_bus_error(const BusError& error);

}  // namespace agentuser
