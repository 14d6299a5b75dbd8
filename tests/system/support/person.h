// The people of a test, and their agents.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "support/user.h"

namespace agentuser::lab {

using Json = nlohmann::json;

/// An agent as its owner reaches it. This is only a handle: the owner's end destroys the agent.
class Agent {
 public:
  Agent(const User& owner, std::string name, fs::path project);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string user() const { return "agent-" + name_; }
  [[nodiscard]] std::string address() const { return user() + "@localhost"; }
  [[nodiscard]] const fs::path& project() const { return project_; }
  [[nodiscard]] uid_t uid() const;

  // `options` are those of the owner's command, except that its directory starts at the project.

  /// `agentuser run NAME -- ARGUMENTS`
  Result run(const Arguments& arguments, const Options& options = {}) const;
  /// Runs a script with `bash -e -o pipefail`, through `run`.
  Result sh(const std::string& script, const Options& options = {}) const;
  /// `ssh agent-NAME@localhost ARGUMENTS`, quoted so that each arrives as it is.
  Result ssh(const Arguments& arguments, const Options& options = {}) const;
  /// As `run`, in the background.
  [[nodiscard]] Process start(const Arguments& arguments, const Options& options = {}) const;

  [[nodiscard]] Json status() const;
  /// Its row of `agentuser usage --json`.
  [[nodiscard]] Json usage() const;
  /// The entries of `agentuser log NAME --json`, as an array.
  [[nodiscard]] Json log() const;

 private:
  [[nodiscard]] Options from_project(Options options) const;

  const User* owner_;
  std::string name_;
  fs::path project_;
};

/// A new account with a uid that the lab has not used, a 0700 home and a git identity, but no ssh
/// key. Its end destroys its agents, kills its processes and removes it.
class Person : public User {
 public:
  explicit Person(const std::string& name, const Arguments& groups = {"agentuser"});
  Person(const Person&) = delete;
  Person& operator=(const Person&) = delete;
  ~Person();

  /// Runs `agentuser create NAME FLAGS` in ~/src/NAME, made if need be, and throws if it fails.
  Agent create(const std::string& name, const Arguments& flags = {}) const;
  Agent create_in(const fs::path& project, const std::string& name,
                  const Arguments& flags = {}) const;

  /// Copies Node and the named tools ("claude", "codex", "gemini") to ~/.nvm/versions/node/VERSION,
  /// as nvm and `npm install -g` would leave them, and puts that first on PATH. Returns the
  /// directory.
  fs::path install_node(const Arguments& tools = {});
};

/// Where the lab has one of the tools of tests/lab/lib/tools.sh: a read-only prefix with bin/.
fs::path tool(const std::string& name);

}  // namespace agentuser::lab
