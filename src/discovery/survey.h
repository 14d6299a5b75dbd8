// What a sandbox needs from its owner's machine to feel like it: programs, configuration, hosts.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/agent_name.h"
#include "base/credentials.h"
#include "settings/settings.h"

namespace agentuser {

struct SurveyRequest {
  AgentName name;
  Identity owner;
  /// Those of kRecordedVariables that the owner had set.
  std::map<std::string, std::string> environment;
  Settings settings;
  /// This agent's writable trees, the project first.
  std::vector<std::string> trees;
  /// Every agent's writable trees. Nothing in them decides what is shared.
  std::vector<std::string> untrusted;
  /// Where the policy lets an owner expose what is not theirs.
  std::vector<std::string> expose_roots;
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
};

struct Survey {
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
};

/// Runs agentuser-survey as the owner. It takes a few milliseconds and starts none of the owner's
/// programs.
Survey run_survey(const SurveyRequest& request);

/// How the gateway adds one provider's key to a request.
struct KeyRoute {
  std::string variable;
  std::string base_url_variable;
  /// What follows the gateway's address in the base URL, such as "/v1".
  std::string base_url_path;
  /// Scheme and host.
  std::string upstream;
  std::string header;
  std::string header_prefix;

  bool operator==(const KeyRoute&) const = default;
};

/// One route for each variable, sorted by it. They come from root's presets and never through the
/// owner's process, because they decide where a key is sent.
std::vector<KeyRoute> key_routes();

/// What the sandbox sees in place of a key.
inline constexpr char kKeyPlaceholder[] = "agentuser-placeholder-the-gateway-adds-the-key";

}  // namespace agentuser
