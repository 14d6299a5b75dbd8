// What agentuser-toolchains answers: what a sandbox needs from its owner's machine to feel like it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lib/protocol/bridge.h"
#include "lib/protocol/left_out.h"

namespace agentuser::inline protocol {

/// Root passes this to the planner unread, and keeps the latest.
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
  /// Paths of the owner's at which the agent has a writable directory of its own, each with that
  /// directory's name under kStoresDirectory.
  std::vector<std::pair<std::string, std::string>> stores;
  /// PATH inside, in order.
  std::vector<std::string> path;
  std::map<std::string, std::string> environment;
  /// /etc/gitconfig inside.
  std::string gitconfig;
  /// Host rules of the presets in use.
  std::vector<std::string> hosts;
  /// Where the owner's own programs send their keys, by the variable that names that address. An
  /// empty address could not be found out, and its key must not be sent at all.
  std::map<std::string, std::string> providers;
  /// The certificates that the owner's programs trust besides the workstation's.
  std::string authorities;
  std::vector<Remote> remotes;
  /// The presets in use that can share a sign-in, and the addresses at which they sign in.
  std::vector<std::string> sign_ins;
  std::vector<std::string> sign_in_addresses;
  /// Sentences for the owner.
  std::vector<std::string> notes;
  std::vector<LeftOut> left_out;
  /// While this stays the same, the home files and the two lists below do too.
  std::string stamp;
  /// The part of `left_out` that is found only by reading the home files.
  std::vector<LeftOut> withheld;
  /// The files of `files.copy` that may hold a credential.
  std::vector<std::string> copied_credentials;

  AGENTUSER_FIELDS(presets, expose, hide, links, stores, path, environment, gitconfig, hosts,
                   providers, authorities, remotes, sign_ins, sign_in_addresses, notes, left_out,
                   stamp, withheld, copied_credentials)
};

}  // namespace agentuser::inline protocol
