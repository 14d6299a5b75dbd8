// What the daemon and a sandbox's init exchange in that sandbox's root-only directory.
#pragma once

#include <sys/types.h>

#include <string>

#include "base/locations.h"

namespace agentuser {

/// Inside a sandbox: `RuntimeFiles::view`, read-only.
inline constexpr char kViewDirectory[] = "/run/agentuser/sandbox";

struct RuntimeFiles {
  explicit RuntimeFiles(uid_t agent)
      : directory(std::string(kSandboxesDirectory) + "/" + std::to_string(agent)) {}

  std::string directory;
  std::string plan = directory + "/plan.json";
  std::string filter = directory + "/filter.bpf";
  /// Written by init: its pid 1 as the host numbers it, or why it could not start.
  std::string pid = directory + "/init.pid";
  std::string error = directory + "/error";
  /// What the sandbox was started with. It exists only once every part has started.
  std::string started = directory + "/started.json";
  /// Exists while the logins are frozen.
  std::string frozen = directory + "/frozen";
  std::string gateway = directory + "/gateway";
  /// Files that the daemon replaces while the sandbox runs.
  std::string view = directory + "/view";
};

}  // namespace agentuser
