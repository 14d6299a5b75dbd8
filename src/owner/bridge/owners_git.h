// The system's git, with the owner's credentials and none of their other settings. It runs only in
// the bridge's own repositories, never in a tree that an agent can write.
#pragma once

#include "lib/base/capture.h"
#include "lib/protocol/bridge.h"

namespace agentuser::owner::bridge {

class OwnersGit {
 public:
  /// A command that waits for a server is ended if the socket `caller` is closed.
  OwnersGit(const LentRemotes& lent, int caller);
  /// For a hook, which inherits that environment.
  explicit OwnersGit(std::vector<std::string> environment) : environment_(std::move(environment)) {}

  [[nodiscard]] Output attempt(const std::string& directory,
                               const std::vector<std::string>& arguments,
                               std::string_view input = {}) const;
  /// Returns stdout without its last line break, or throws with what git said.
  std::string run(const std::string& directory,
                  const std::vector<std::string>& arguments,  // NOLINT(*-nodiscard)
                  std::string_view input = {}) const;
  /// Runs git with `stream` as its stdin and stdout, until either side ends.
  void serve(const std::vector<std::string>& arguments, int stream) const;

  /// Throws if the rules deny the server, under its alias or its real name.
  void require_reachable(const BridgeConfig& config, const std::string& url) const;

 private:
  std::vector<std::string> environment_;
  int caller_ = -1;
};

/// What git, ssh or a server said, for the agent: no line that may hold a credential, and no more
/// than a packet's worth.
std::string for_the_agent(const std::string& said);

/// What git said when it failed. Unlike an Error's cause, it has several lines.
class GitFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace agentuser::owner::bridge
