// Somebody who runs commands in the lab.
#pragma once

#include <string>

#include "support/process.h"

namespace agentuser::lab {

class Terminal;

/// An account that exists. Its commands get its groups and a plain environment, but no PAM session.
class User {
 public:
  /// Every command is run under `wrapper`.
  explicit User(const std::string& name, Arguments wrapper = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uid_t uid() const { return identity_.uid; }
  [[nodiscard]] gid_t gid() const { return identity_.gid; }
  [[nodiscard]] const fs::path& home() const { return home_; }

  Result run(const Arguments& arguments, const Options& options = {}) const;
  /// Runs a script with `bash -e -o pipefail`.
  Result sh(const std::string& script, const Options& options = {}) const;
  Result agentuser(const Arguments& arguments, const Options& options = {}) const;
  /// Runs a command in the background.
  [[nodiscard]] Process start(const Arguments& arguments, const Options& options = {}) const;
  /// Runs a command on a new terminal. With no command, an interactive bash whose prompt is "$ ".
  [[nodiscard]] Terminal terminal(const Arguments& arguments = {},
                                  const Options& options = {}) const;

  /// Writes a file as this user, with its directories. A relative path starts at home. Returns the
  /// full path.
  fs::path write(const fs::path& path, const std::string& content, mode_t mode = 0644) const;
  fs::path mkdir(const fs::path& path) const;
  [[nodiscard]] std::string read(const fs::path& path) const;

  /// Changes the environment of every later command.
  void set_env(const std::string& variable, const std::string& value) {
    environment_[variable] = value;
  }
  void prepend_path(const fs::path& directory);

 private:
  std::string name_;
  Identity identity_;
  fs::path home_;
  Environment environment_;
  Arguments wrapper_;
};

/// Throws outside the lab, where a test would change the accounts of a real machine.
const User& root();

/// The arguments that run `script` with `bash -e -o pipefail`.
Arguments bash(const std::string& script);

}  // namespace agentuser::lab
