// Whether `ssh agent-NAME@localhost` will work.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "cli/doctor/finding.h"
#include "cli/doctor/sshd_config.h"

namespace agentuser::cli::doctor {

/// Pure. `listening` is the TCP ports that take connections to localhost. Never empty.
std::vector<Finding> judge_sshd(const SshdConfig& config, const std::set<std::uint16_t>& listening);

std::vector<Finding> examine_sshd();
Finding examine_ssh_client();
/// Empty unless sshd is listening, and nothing is known that would keep an agent out.
std::optional<std::uint16_t> agents_ssh_port();

}  // namespace agentuser::cli::doctor
