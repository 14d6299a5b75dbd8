// Somebody who reads a page of the manual, and types its examples on a terminal.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "manual/examples.h"
#include "support/model.h"

namespace agentuser::lab {

/// A prompt to Claude Code, and the command that the scripted model then has it run.
struct Task {
  std::string prompt;
  std::string command;
};

/// Is ada, who has sudo, and starts in ~/src/myproj: a git repository of this project's files.
/// Each function takes the page's first unused example that begins with `start`.
class Reader {
 public:
  using OpenTerminal = std::function<Terminal(const std::string& script)>;

  explicit Reader(const std::string& page);

  /// Returns the example's text, for the caller to use.
  std::string take(const std::string& start);
  /// Types its commands. Each has to succeed, and to print what the page shows. Returns what they
  /// printed.
  std::string run(const std::string& start);
  /// The same on another terminal than ada's.
  std::string run(const std::string& start, const OpenTerminal& open);
  void leave_out(const std::string& start, const std::string& reason);
  /// Runs the commands in the page's prose, each with a new agent. Fails if a block is still
  /// unused.
  void finish();

  /// Installs Claude Code with a key. The reader gives these tasks to each session of it.
  void use_claude(const std::vector<Task>& tasks = {kAddNote});
  /// Runs a script as ada, in her present directory.
  Result sh(const std::string& script) const { return ada.sh(script, {.cwd = directory_}); }

  Person ada{"ada"};
  const fs::path project = ada.mkdir("src/myproj");

 private:
  static inline const Task kAddNote{
      "Add a note",
      "date +%N | tee -a NOTES >>src/NOTES && git add NOTES src/NOTES && git commit -qm Note"};

  std::string type(const Command& command, const OpenTerminal& open) const;
  void work_with_claude(const Terminal& terminal) const;

  Change sudo_{"echo 'ada ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ada", "rm /etc/sudoers.d/ada"};
  std::vector<Example> unused_;
  fs::path directory_ = project;
  std::vector<Task> tasks_;
  std::optional<Provider> provider_;
};

}  // namespace agentuser::lab
