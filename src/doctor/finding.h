#pragma once

#include <string>
#include <string_view>

namespace agentuser {

/// With a warning, agents work but something is missing. With a failure, they do not work, or
/// something is wrong.
enum class Health { kOk, kWarning, kFailed };

constexpr std::string_view name_of(Health health) {
  if (health == Health::kOk) return "ok";
  return health == Health::kWarning ? "warning" : "failed";
}

struct Finding {
  std::string check;
  Health health = Health::kOk;
  std::string message;
  /// Empty when all is well.
  std::string remedy;
};

}  // namespace agentuser
