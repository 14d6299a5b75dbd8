// What agentuser-toolchains answers: what a sandbox needs from its owner's machine to feel like it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

/// Written by the agent's uid when the sandbox starts.
struct HomeFile {
  /// Relative to the agent's home, with no "." or ".." component. Parents may be missing.
  std::string path;
  std::string contents;
  bool executable = false;
  /// Otherwise a file that is there already is kept.
  bool replace = false;

  bool operator==(const HomeFile&) const = default;
  AGENTUSER_FIELDS(path, contents, executable, replace)
};

/// Root passes this to the planner unread.
struct OwnerTools {
  /// The presets in use.
  std::vector<std::string> presets;
  /// Files and directories, with no symlink in their paths and none inside another, to mount
  /// read-only at the same path.
  std::vector<std::string> expose;
  /// Credential files inside those.
  std::vector<std::string> hide;
  /// Symlinks to make, as path and target. None lies inside an exposed or writable tree.
  std::vector<std::pair<std::string, std::string>> links;
  /// PATH inside, in order.
  std::vector<std::string> path;
  std::map<std::string, std::string> environment;
  std::vector<HomeFile> home_files;
  /// /etc/gitconfig inside.
  std::string gitconfig;
  /// Host rules of the presets in use.
  std::vector<std::string> hosts;
  /// Sentences for the owner.
  std::vector<std::string> notes;

  AGENTUSER_FIELDS(presets, expose, hide, links, path, environment, home_files, gitconfig, hosts,
                   notes)
};

}  // namespace agentuser::inline protocol
