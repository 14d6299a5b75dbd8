// Reads the part of sshd's configuration that applies to an agent's login. `sshd -T` prints that
// too, but only root can run it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace agentuser::cli::doctor {

struct SshdSetting {
  std::vector<std::string> values;
  /// "FILE:LINE" of its first line.
  std::string location;
};

struct SshdConfig {
  /// Maps each lower-case keyword to the values of all its lines, in order. A `Match` block counts
  /// only if it is for the agents' group or for everyone, and then it replaces the global lines.
  std::map<std::string, SshdSetting> settings;
  std::vector<std::string> unreadable_files;

  /// Returns null if no line sets the keyword.
  [[nodiscard]] const SshdSetting* find(const std::string& keyword) const;
};

SshdConfig read_sshd_config(const std::string& path);

}  // namespace agentuser::cli::doctor
