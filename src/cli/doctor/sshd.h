// Checks whether `ssh agent-NAME@localhost` will work.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "cli/doctor/finding.h"
#include "cli/doctor/sshd_config.h"

namespace agentuser::cli::doctor {

/// Returns at least one finding, and reads nothing from the system. `listening` holds the TCP ports
/// that accept connections to localhost.
std::vector<Finding> judge_sshd(const SshdConfig& config, const std::set<std::uint16_t>& listening);

std::vector<Finding> examine_sshd();
Finding examine_ssh_client();
/// Returns sshd's port, or nothing if sshd is not listening or is known to refuse agents.
std::optional<std::uint16_t> agents_ssh_port();

}  // namespace agentuser::cli::doctor
