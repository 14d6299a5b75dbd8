// What a layer's directory holds. The agent writes only in the uppers, through their overlays, and
// in the two directories that are mounted for it.
#pragma once

#include "lib/base/files.h"
#include "lib/protocol/layer.h"

namespace agentuser::inside::layer {

/// The directory is mounted over kEmptyLayer while the layer is put together.
inline std::string in_layer(std::string_view name) { return join_path(kEmptyLayer, name); }

/// The lower layer of /etc and /var, which is made again when the workstation's have changed.
inline constexpr char kBase[] = "base";
/// The overlay that holds /etc, /var, /opt and /root. The others are named after kLayeredTrees.
inline constexpr char kSystem[] = "system";
inline constexpr char kContainers[] = "containers";

inline std::string upper_of(const std::string& overlay) { return in_layer(overlay + ".upper"); }
inline std::string work_of(const std::string& overlay) { return in_layer(overlay + ".work"); }

/// Opens the absolute `path` as if `top` were the root, and makes each directory that is missing.
/// The agent may have changed any of them, so no symlink is followed. The result is empty, with
/// errno set, on failure.
Fd make_directories(const Fd& top, const std::string& path);

}  // namespace agentuser::inside::layer
