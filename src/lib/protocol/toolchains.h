// What agentuser-toolchains is asked and answers: what a sandbox needs from its owner's machine to
// feel like it.
#pragma once

#include "lib/base/credentials.h"
#include "lib/protocol/config_files.h"

namespace agentuser::inline protocol {

/// The settings that decide what is looked for.
struct ToolSettings {
  /// Empty when the presets are those whose program is on the owner's PATH.
  std::optional<std::vector<std::string>> presets;
  std::vector<std::string> copy;
  std::vector<std::string> expose;
  bool allowlist = false;

  AGENTUSER_FIELDS(presets, copy, expose, allowlist)
};

struct ToolsRequest {
  std::string name;
  Identity owner;
  /// Those of kRecordedVariables that the owner had set.
  std::map<std::string, std::string> environment;
  ToolSettings settings;
  /// This agent's writable trees, the project first.
  std::vector<std::string> trees;
  /// Every agent's writable trees. Nothing in them decides what is shared.
  std::vector<std::string> untrusted;
  /// Where the policy lets an owner expose what is not theirs.
  std::vector<std::string> expose_roots;
  ConfigFiles local_presets;

  AGENTUSER_FIELDS(name, owner, environment, settings, trees, untrusted, expose_roots,
                   local_presets)
};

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
