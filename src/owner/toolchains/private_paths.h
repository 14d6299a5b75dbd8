// Where people keep credentials and history, and which paths are the system's.
#pragma once

#include <map>

#include "owner/toolchains/owner_files.h"

namespace agentuser::owner::toolchains {

/// Whether every sandbox has this path as the workstation does.
bool is_system_path(const std::string& path);
/// Whether a sandbox has something of its own in this place.
bool is_sandbox_own(const std::string& path);
/// Whether a file of this name usually holds credentials or history.
bool is_private_name(const std::string& name);

/// The directories in which an owner keeps private files. Its methods take paths with no symlink in
/// them.
class PrivatePlaces {
 public:
  /// `variables` are the owner's, which may have moved some of these places.
  PrivatePlaces(const OwnerFiles& files, const std::map<std::string, std::string>& variables);

  /// Whether it holds so many kinds of things that it is never shared whole.
  [[nodiscard]] bool is_common(const std::string& path) const;
  /// Whether it lies in a store of keys, or holds one.
  [[nodiscard]] bool touches_key_store(const std::string& path) const;

 private:
  std::vector<std::string> key_stores_;
  std::vector<std::string> common_;
};

}  // namespace agentuser::owner::toolchains
