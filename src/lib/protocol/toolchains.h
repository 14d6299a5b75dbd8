// What agentuser-toolchains is asked, and the part of its answer that root reads.
#pragma once

#include "lib/base/credentials.h"
#include "lib/protocol/codec.h"
#include "lib/protocol/config_files.h"
#include "lib/protocol/modes.h"

namespace agentuser::inline protocol {

/// The settings that decide what is looked for.
struct ToolSettings {
  /// Empty when the presets are those whose program is on the owner's PATH.
  std::optional<std::vector<std::string>> presets;
  std::vector<std::string> copy;
  std::vector<std::string> expose;
  /// The policy's [system] expose.
  std::vector<std::string> system_expose;
  /// A name or a path. Empty for the owner's own.
  std::string shell;
  /// The names under [env].
  std::vector<std::string> given_variables;
  /// These are for the note that tells the agent about its sandbox.
  ShareMode share = ShareMode::kAcl;
  NetworkMode network = NetworkMode::kInternet;
  GitMode git = GitMode::kGuarded;
  bool lends_remotes = false;
  bool shares_sign_in = false;
  RootLevel root = RootLevel::kNone;

  AGENTUSER_FIELDS(presets, copy, expose, system_expose, shell, given_variables, share, network,
                   git, lends_remotes, shares_sign_in, root)
};

struct ToolsRequest {
  std::string name;
  Identity owner;
  /// The variables of the owner's shell, as lib/presets/variables.h has them recorded.
  std::map<std::string, std::string> environment;
  ToolSettings settings;
  /// This agent's writable trees, the project first.
  std::vector<std::string> trees;
  /// Every agent's writable trees. Nothing in them decides what is shared.
  std::vector<std::string> untrusted;
  /// Where the policy lets an owner expose what is not theirs.
  std::vector<std::string> expose_roots;
  ConfigFiles local_presets;
  /// The OwnerTools that go with the home files which root has stored, or nothing.
  Opaque previous;
  std::vector<std::string> secret_names;
  /// If the last sandbox ended before its keeper had judged every write: when it had started, in
  /// seconds since 1970.
  std::optional<std::int64_t> unjudged_since;

  AGENTUSER_FIELDS(name, owner, environment, settings, trees, untrusted, expose_roots,
                   local_presets, previous, secret_names, unjudged_since)
};

struct FoundTools {
  /// An OwnerTools.
  Opaque tools;
  /// As home_files.h packs them. Left out if the stored ones are still right.
  std::optional<Opaque> home_files;
  /// A LentRemotes, for the bridge alone.
  Opaque remotes;

  AGENTUSER_FIELDS(tools, home_files, remotes)
};

}  // namespace agentuser::inline protocol
