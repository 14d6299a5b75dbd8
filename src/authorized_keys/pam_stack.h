// Whether a PAM service is sure to run our module. libpam has no call that tells.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace agentuser::authorized_keys {

/// The text of a service's file, or nothing if there is none.
using PamFileReader = std::function<std::optional<std::string>(const std::string& service)>;

/// Throws, saying why, unless every session that `service` opens has passed pam_agentuser.so.
void require_confining_stack(const std::string& service, const PamFileReader& read);

}  // namespace agentuser::authorized_keys
