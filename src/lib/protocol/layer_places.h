// Where things are in a sandbox that has root inside.
#pragma once

#include <array>
#include <string_view>

namespace agentuser::inline protocol {

/// Where read-only views of kLayeredTrees are, each under its last name.
inline constexpr char kLowerLayers[] = "/run/agentuser/lower";
inline constexpr std::array kLayeredTrees{"/usr", "/var/lib/dpkg"};
/// An overlay with nothing to write on needs a second layer.
inline constexpr char kEmptyLayer[] = "/run/agentuser/empty-layer";
/// Pid 1 sends whoever connects the descriptors of the LayerNamespace values.
inline constexpr char kLayerSocket[] = "/run/agentuser/layer.socket";

enum LayerNamespace : std::size_t { kLoginUsers, kRootUsers, kLayerMounts, kLayerNamespaces };

/// A directory of the layer, and where the agent sees it. It holds lists of packages, one to a
/// line.
inline constexpr char kLayerNotesName[] = "notes";
inline constexpr char kLayerNotes[] = "/var/lib/agentuser-layer";
/// Each list whose name starts with this has yet to be installed again.
inline constexpr std::string_view kPendingListPrefix = "pending-";

/// A shared tree under /var keeps the layer from replacing all of /var. It then replaces only
/// these.
inline constexpr std::array kLayeredVarDirectories{"/var/cache", "/var/lib", "/var/log",
                                                   "/var/spool"};

}  // namespace agentuser::inline protocol
