#pragma once

#include "lib/base/error.h"

namespace agentuser::cli::doctor {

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

/// `remedy` is for an error that names no next step.
inline Finding failure_from(const std::string& check, const Error& error,
                            const std::string& remedy) {
  return {check, Health::kFailed, error.what(),
          error.next_step().empty() ? remedy : error.next_step()};
}

}  // namespace agentuser::cli::doctor
