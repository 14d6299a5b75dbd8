// Declares one command's operands and flags to CLI11, which stores their values in an Invocation.
#pragma once

#include "cli/invocation.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name
class App;
}

namespace agentuser::cli {

/// The help lists them in the order of the calls.
class CommandOptions {
 public:
  using Text = std::optional<std::string> Invocation::*;

  CommandOptions(CLI::App& command, Invocation& result) : command_(command), result_(result) {}

  /// NAME, which may be left out.
  CommandOptions& name(const char* help = "The agent (default: the one whose project you are in)");
  /// The operand that follows NAME, or that the command takes in its place.
  CommandOptions& operand(const char* name, const char* help);
  /// Makes the last of the operands so far a required one.
  CommandOptions& required();
  CommandOptions& flag(const char* flag, bool Invocation::*target, const char* help);
  /// A flag that takes a value. The help shows `placeholder` for it.
  CommandOptions& value(const char* flag, const char* placeholder, Text target, const char* help);
  /// Refuses the last of the flags so far together with `other`.
  CommandOptions& excludes(const char* other);

  CommandOptions& json() { return flag("--json", &Invocation::json, "Print JSON"); }
  CommandOptions& dry_run() {
    return flag("--dry-run", &Invocation::dry_run, "Print the plan and change nothing");
  }
  /// A flag that takes the number of a step in the history.
  CommandOptions& step(const char* flag, const char* help);
  /// `--lines`.
  CommandOptions& lines();
  /// `--config`, a flag for each common setting, `--set` and `--dry-run`.
  CommandOptions& settings();

 private:
  CLI::App& command_;
  Invocation& result_;
};

}  // namespace agentuser::cli
