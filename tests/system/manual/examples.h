// Finds the examples in the text of the manual.
#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace agentuser::lab {

struct Example {
  enum class Kind { kBlock, kInProse };

  Kind kind;
  std::string text;
};

struct Command {
  std::string line;
  /// What the page shows as its output.
  std::string output;
};

/// The README and the other pages, relative to the checkout.
std::vector<std::string> pages_of_manual();

/// Every fenced block of a page, and every agentuser command with arguments that is in its prose.
/// Placeholders such as NAME are filled in.
std::vector<Example> examples_in(const fs::path& page);

/// Splits an example into commands. If it starts with "$ ", only such lines are commands, and the
/// others are their output.
std::vector<Command> commands_in(const std::string& example);

/// The text with each number as 0 and each run of blanks and line ends as one space, so that two
/// runs of a command can be compared.
std::string shape_of(const std::string& text);

}  // namespace agentuser::lab
