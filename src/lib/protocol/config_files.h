// The administrator's files, as text. Root reads them, since they may be closed to others, and the
// planner parses them.
#pragma once

#include "lib/base/fields.h"
#include "lib/base/locations.h"
#include "lib/protocol/codec.h"

namespace agentuser::inline protocol {

inline constexpr std::size_t kMaxConfigFileBytes = std::size_t{256} * 1024;

struct ConfigFile {
  std::string path;
  Opaque text;

  AGENTUSER_FIELDS(path, text)
};
using ConfigFiles = std::vector<ConfigFile>;

/// policy.toml and then policy.d/*.toml, in order of name. Any may be missing. Throws if anyone but
/// root and `administrator` could change one.
ConfigFiles read_policy_files(const std::string& directory = kConfigDirectory,
                              uid_t administrator = 0);
/// The workstation's own presets. Throws if anyone but root could change one.
ConfigFiles read_local_presets(const std::string& directory = std::string(kConfigDirectory) +
                                                              "/presets");

}  // namespace agentuser::inline protocol
