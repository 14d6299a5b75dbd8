// Every command, with its help and its options.
#pragma once

#include <vector>

#include "cli/command_options.h"

namespace agentuser::cli {

struct CommandEntry {
  const char* name;
  Verb verb;
  /// What follows the name in the usage line, as the manual writes it.
  const char* synopsis;
  const char* summary;
  void (*declare)(CommandOptions options);
  std::vector<CommandEntry> subcommands;
};

/// The commands for one kind of task, which `agentuser --help` lists together.
struct CommandGroup {
  const char* heading;
  std::vector<CommandEntry> commands;
};

const std::vector<CommandGroup>& command_groups();

}  // namespace agentuser::cli
