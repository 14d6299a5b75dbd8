#include "cli/suggestions.h"

#include <algorithm>
#include <map>

#include "lib/base/agent_name.h"
#include "lib/base/text.h"

namespace agentuser::cli {

std::string command_meant_by(const std::string& word, const std::vector<std::string>& commands) {
  const std::multimap<std::string, std::string> synonyms{
      {"add", "create"},     {"add", "set"},       {"attach", "run"},  {"del", "destroy"},
      {"delete", "destroy"}, {"delete", "remove"}, {"enter", "run"},   {"exec", "run"},
      {"info", "status"},    {"init", "create"},   {"kill", "stop"},   {"ls", "list"},
      {"new", "create"},     {"pause", "freeze"},  {"ps", "list"},     {"remove", "destroy"},
      {"resume", "thaw"},    {"rm", "destroy"},    {"rm", "remove"},   {"shell", "run"},
      {"start", "run"},      {"clone", "fork"},    {"revert", "undo"}, {"rollback", "undo"}};
  for (auto [each, end] = synonyms.equal_range(word); each != end; ++each) {
    if (std::ranges::count(commands, each->second) != 0) return each->second;
  }
  return nearest(word, commands);
}

void refuse_swapped_operands(const Invocation& invocation, const std::string& command) {
  if (!invocation.name || !invocation.operand || AgentName::is_valid(*invocation.name) ||
      !AgentName::is_valid(*invocation.operand)) {
    return;
  }
  // `create My.Project site` may well mean the directory "site".
  if (invocation.verb == Verb::kCreate && invocation.name->find('/') == std::string::npos &&
      invocation.name != ".") {
    return;
  }
  // The error does not repeat the second operand of `secret set`, which may be the secret.
  if (invocation.verb == Verb::kSecretSet) {
    throw UsageError("the agent's name comes first, and a secret is read from stdin or a prompt",
                     command + " [NAME] VARIABLE");
  }
  throw UsageError("the agent's name comes first",
                   command + " " + *invocation.operand + " " + shell_quote(*invocation.name));
}

}  // namespace agentuser::cli
