// Everything that a sandbox is made of, as the daemon hands it to agentuser-init.
#pragma once

#include "lib/base/credentials.h"
#include "lib/protocol/layer.h"

namespace agentuser::inline protocol {

/// One with no value is a flag.
using MountOptions = std::vector<std::pair<std::string, std::string>>;

enum class MountKind {
  kDirectory,
  /// `source` is the contents.
  kFile,
  /// `source` is the link's target.
  kSymlink,
  /// A node with the numbers of the host's `source`.
  kDevice,
  /// A new filesystem of type `source`.
  kFilesystem,
  /// A path that only root controls. If it is a symlink into /usr, so is the copy.
  kSystem,
  /// The owner's path, opened with the owner's rights and through no symlink.
  kOwner,
  /// A copy-on-write layer over what is at `target`, kept in the directory `source`.
  kOverlay,
  /// The directory of the agent's home that is called `source` under kStoresDirectory.
  kStore,
  /// A directory of the owner's under one that only root can enter, with the two ids swapped.
  kSignIn,
  /// What anyone may read of the system's tree `source`, with root's files shown as the agent's.
  kLowerLayer,
};

enum class Mapping {
  kNever,
  /// If it is the owner's and closed to others, since the agent could not enter it otherwise.
  kIfPrivate,
  kAlways,
};

struct Mount {
  MountKind kind = MountKind::kDirectory;
  std::string target;
  std::string source;
  bool writable = false;
  /// Left out if its source is missing.
  bool optional = false;
  /// With the mounts below it.
  bool recursive = false;
  /// Refused unless the owner owns it.
  bool must_own = false;
  Mapping mapping = Mapping::kNever;
  mode_t mode = 0755;
  MountOptions options;

  bool operator==(const Mount&) const = default;
  AGENTUSER_FIELDS(kind, target, source, writable, optional, recursive, must_own, mapping, mode,
                   options)
};

struct SandboxPlan {
  std::string name;
  Identity owner;
  Identity agent;
  bool private_network = true;
  /// Parents come before what is in them, and the owner's symlinks last.
  std::vector<Mount> mounts;
  /// A list of Cover from the planner, which init checks.
  Opaque covers;
  /// Where root keeps the packed home files, which only the agent's uid reads.
  std::string home_files;
  std::optional<LayerPlan> layer;

  AGENTUSER_FIELDS(name, owner, agent, private_network, mounts, covers, home_files, layer)
};

/// What agentuser-reaper is started with, once init has become the agent.
struct ReaperStart {
  std::string home;
  /// The packed home files, open for reading, if there are any.
  int home_files = -1;
  /// The listening socket of socket_source.h.
  int socket_source = -1;
  /// Where to write kInitReady.
  int report = -1;

  /// The opener's listening socket, if the sandbox has one.
  int opener = -1;
  /// With a layer: the other end of LayerStart's `result`, and the socket at kLayerSocket.
  int layer_result = -1;
  int layer_socket = -1;
  /// What the gateway gets for kListenerEvents, if there is any.
  int listener_events = -1;

  AGENTUSER_FIELDS(home, home_files, socket_source, report, opener, layer_result, layer_socket,
                   listener_events)
};

}  // namespace agentuser::inline protocol
