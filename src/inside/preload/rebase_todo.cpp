#include "inside/preload/rebase_todo.h"

namespace agentuser::inside::preload {
namespace {

constexpr std::string_view kCommandMark = "#agent: ";

template <typename Change>
std::string with_each_line(std::string_view text, const Change& change) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    result += change(line);
    text.remove_prefix(line.size());
  }
  return result;
}

}  // namespace

bool is_rebase_todo(std::string_view path) {
  return path.ends_with("rebase-merge/git-rebase-todo");
}

std::string with_commands_as_comments(std::string_view todo) {
  return with_each_line(todo, [](std::string_view line) {
    // No other instruction starts with "x" or "ex".
    const std::string_view word = line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
    return std::string(word.starts_with('x') || word.starts_with("ex") ? kCommandMark : "")
        .append(line);
  });
}

std::string with_commands_restored(std::string_view todo) {
  return with_each_line(todo, [](std::string_view line) {
    return line.substr(line.starts_with(kCommandMark) ? kCommandMark.size() : 0);
  });
}

}  // namespace agentuser::inside::preload
