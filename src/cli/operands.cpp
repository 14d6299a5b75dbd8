#include "cli/operands.h"

#include <algorithm>

#include "cli/suggestions.h"
#include "lib/base/agent_name.h"
#include "lib/base/files.h"

namespace agentuser::cli {
namespace {

/// Takes out every operand after NAME or "--".
void take_paths(std::vector<std::string>& arguments, std::vector<std::string>& paths) {
  std::vector<std::string> rest;
  int operands = 0;
  bool has_flags = true;
  bool is_value = false;
  for (std::string& argument : arguments) {
    if (has_flags && argument == "--") {
      has_flags = false;
      continue;
    }
    const bool is_flag = has_flags && (is_value || argument.starts_with('-'));
    is_value = argument == "--to" || argument == "--step";
    (is_flag || (has_flags && ++operands <= 2) ? rest : paths).push_back(std::move(argument));
  }
  arguments = std::move(rest);
}

/// Where two operands are possible and one was given, decides whether NAME or the other one was
/// left out. A word that could be an agent's name is never taken for a host or a variable.
void place_lone_operand(Invocation& invocation, const std::string& command) {
  const Verb verb = invocation.verb;
  const std::string word = invocation.name.value_or("");
  if ((verb == Verb::kUndo || (verb == Verb::kDiff && path_exists(word))) && invocation.name &&
      !AgentName::is_valid(word)) {
    invocation.paths.insert(invocation.paths.begin(), word);
    invocation.name.reset();
  }
  const bool takes_host = verb == Verb::kAllow || verb == Verb::kDeny;
  const bool takes_variable = verb == Verb::kSecretSet || verb == Verb::kSecretRemove;
  if (invocation.operand || (!takes_host && !takes_variable && verb != Verb::kFork)) return;
  if (takes_host ? word.find_first_of(".:") != std::string::npos || word == "localhost"
      : takes_variable
          ? !word.empty() && (invocation.all || invocation.group || !AgentName::is_valid(word))
          : !word.empty()) {
    invocation.operand = std::exchange(invocation.name, std::nullopt);
    return;
  }
  const std::string missing = takes_host ? "HOST" : takes_variable ? "VARIABLE" : "NEW";
  // The error does not repeat the word, which may be a secret.
  throw UsageError(
      missing + " is required" +
          (word.empty() ? "" : ", and one that looks like an agent's name needs NAME before it"),
      command + (invocation.group ? " --group GROUP " : " NAME ") + missing);
}

void check_combinations(const Invocation& invocation, const std::string& command) {
  const auto require = [&](bool holds, const std::string& cause) {
    if (!holds) throw UsageError(cause, command + " --help");
  };
  const Verb verb = invocation.verb;
  require(verb != Verb::kPrint, "no command was given");
  require(verb != Verb::kLearn || !invocation.command.empty(), "give a command after --");
  if (verb == Verb::kRun) {
    require(!invocation.ephemeral || !invocation.name,
            "--rm names the agent itself; the command to run comes after --");
    require(invocation.ephemeral || (invocation.settings.empty() && !invocation.dry_run),
            "run takes settings only with --rm; `agentuser modify` changes an agent's own");
  }
  require(verb == Verb::kDiff || !invocation.name || !invocation.all, "give either NAME or --all");
  require(!invocation.group || (!invocation.name && !invocation.all),
          "--group takes no NAME or --all, and a secret is read from stdin or a prompt");
  require(!invocation.owner ||
              (invocation.settings.empty() && !invocation.dry_run && !invocation.reset_root),
          "--owner goes only with --project; change the settings afterwards");
  require(verb != Verb::kUndo || !invocation.force || !invocation.paths.empty(),
          "--force drops your own changes too, so it needs the paths to be named");
  require(verb != Verb::kApply || !invocation.force || invocation.branch,
          "--force goes only with --branch");
}

}  // namespace

void take_trailing_operands(std::vector<std::string>& arguments, Invocation& invocation) {
  const std::string verb = arguments.empty() ? "" : arguments[0];
  if (verb == "run" || verb == "learn" || verb == "login") {
    const auto mark = std::find(arguments.begin(), arguments.end(), "--");
    if (mark != arguments.end()) invocation.command.assign(mark + 1, arguments.end());
    arguments.erase(mark, arguments.end());
  }
  if (verb == "diff" || verb == "apply" || verb == "discard" || verb == "undo")
    take_paths(arguments, invocation.paths);
}

void settle_operands(Invocation& invocation, const std::string& command) {
  place_lone_operand(invocation, command);
  check_combinations(invocation, command);
  refuse_swapped_operands(invocation, command);
}

}  // namespace agentuser::cli
