// What the daemon and a sandbox's init exchange in that sandbox's root-only directory.
#pragma once

#include <sys/types.h>

#include <string>

#include "lib/base/locations.h"

namespace agentuser::inline protocol {

/// Inside a sandbox: `RuntimeFiles::view`, read-only.
inline constexpr char kViewDirectory[] = "/run/agentuser/sandbox";

/// Inside a sandbox: what is mounted over hidden paths. Empty, root's, and of mode 0.
inline constexpr char kBlankFile[] = "/run/agentuser/blank-file";
inline constexpr char kBlankDirectory[] = "/run/agentuser/blank-directory";

/// Inside a sandbox, and root's alone: the mounts that pin directories, and the agent's private
/// copies, which it reaches only where they are mounted as covers.
inline constexpr char kCoverStore[] = "/run/agentuser/covers";
inline constexpr char kPrivateCopies[] = "/run/agentuser/covers/copies";

/// Inside a sandbox: a directory for each preset that the owner has signed in to for all agents.
inline constexpr char kSignInDirectory[] = "/run/agentuser/sign-in";

/// What a sandbox's pid 1 reports when it is ready. Anything else is an ErrorReply's message.
inline constexpr char kInitReady[] = "ready";

/// The name of the socket of socket_source.h, in a sandbox's gateway directory.
inline constexpr char kSocketSourceName[] = "sockets";

struct RuntimeFiles {
  explicit RuntimeFiles(uid_t agent)
      : directory(std::string(kSandboxesDirectory) + "/" + std::to_string(agent)) {}

  std::string directory;
  std::string plan = directory + "/plan";
  std::string keeper = directory + "/keeper.json";
  /// Where the daemon asks the keeper to catch up.
  std::string keeper_socket = directory + "/keeper.socket";
  std::string filter = directory + "/filter.bpf";
  /// Written by init: its pid 1 as the host numbers it, or why it could not start.
  std::string pid = directory + "/init.pid";
  std::string error = directory + "/error";
  /// What the sandbox was started with. It exists only once every part has started.
  std::string started = directory + "/started.json";
  /// The GatewayCounts. A sandbox that an earlier release started has none.
  std::string counts = directory + "/counts";
  /// Exists while the logins are frozen, and says why if nobody asked for that.
  std::string frozen = directory + "/frozen";
  std::string gateway = directory + "/gateway";
  std::string bridge = directory + "/bridge";
  /// Files that the daemon replaces while the sandbox runs.
  std::string view = directory + "/view";
};

}  // namespace agentuser::inline protocol
