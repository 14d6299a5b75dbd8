#pragma once

#include "lib/base/error.h"

namespace agentuser::cli::doctor {

/// kWarning means that agents work, but something is missing. kFailed means that they do not work,
/// or that something is wrong.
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

/// The finding's remedy is the error's next step, or `remedy` if the error names none.
inline Finding failure_from(const std::string& check, const Error& error,
                            const std::string& remedy) {
  return {check, Health::kFailed, error.what(),
          error.next_step().empty() ? remedy : error.next_step()};
}

}  // namespace agentuser::cli::doctor
