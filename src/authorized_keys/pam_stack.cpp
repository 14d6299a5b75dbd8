#include "authorized_keys/pam_stack.h"

#include <algorithm>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::authorized_keys {
namespace {

struct SessionRule {
  /// "required", or each "value=action" of a bracketed control.
  std::vector<std::string> control;
  std::string module;
};

std::vector<std::string> logical_lines(const std::string& text) {
  std::vector<std::string> lines{""};
  for (const auto& physical : split(text, '\n')) {
    const std::string_view line = trim(std::string_view(physical).substr(0, physical.find('#')));
    const bool continued = line.ends_with('\\');
    lines.back().append(line.substr(0, line.size() - (continued ? 1 : 0))).append(" ");
    if (!continued) lines.emplace_back();
  }
  return lines;
}

SessionRule session_rule(const std::string& line, const std::vector<std::string>& fields) {
  if (!fields[1].starts_with('[')) return {{to_lower(fields[1])}, fields[2]};
  const auto open = line.find('[');
  const auto close = std::min(line.find(']'), line.size() - 1);
  const auto rest = words(line.substr(close + 1));
  return {words(to_lower(line.substr(open + 1, close - open - 1))), rest.empty() ? "" : rest[0]};
}

void collect_session_rules(const std::string& service, const PamFileReader& read, int depth,
                           std::vector<SessionRule>& rules) {
  constexpr int kMaxIncludeDepth = 8;
  if (depth > kMaxIncludeDepth) throw Error("the PAM files of " + service + " include each other");
  for (const auto& line : logical_lines(read(service).value_or(""))) {
    const auto fields = words(line);
    if (fields.size() >= 2 && fields[0] == "@include") {
      collect_session_rules(fields[1], read, depth + 1, rules);
    } else if (fields.size() >= 3 && to_lower(fields[0]).ends_with("session")) {
      SessionRule rule = session_rule(line, fields);
      if (rule.control == std::vector<std::string>{"include"}) {
        collect_session_rules(rule.module, read, depth + 1, rules);
      } else {
        rules.push_back(std::move(rule));
      }
    }
  }
}

/// Whether the rule can end the stack with success, or jump `distance` rules or more.
bool can_skip(const SessionRule& rule, std::size_t distance) {
  return std::ranges::any_of(rule.control, [&](const std::string& item) {
    const std::string action = split(item, '=').back();
    return action == "sufficient" || action == "done" ||
           parse_integer<std::size_t>(action).value_or(0) >= distance;
  });
}

bool fails_the_stack(const SessionRule& rule) {
  return std::ranges::any_of(rule.control, [](const std::string& item) {
    return item == "default=die" || item == "default=bad" || item == "required" ||
           item == "requisite";
  });
}

}  // namespace

void require_confining_stack(const std::string& service, const PamFileReader& read) {
  std::vector<SessionRule> rules;
  collect_session_rules(service, read, 0, rules);
  const auto ours = std::ranges::find_if(
      rules, [](const SessionRule& rule) { return base_name(rule.module) == "pam_agentuser.so"; });
  const std::string stack = "the PAM session stack of " + service;
  if (ours == rules.end()) {
    throw Error("pam_agentuser.so is not in " + stack, "sudo pam-auth-update --enable agentuser");
  }
  if (!fails_the_stack(*ours)) {
    throw Error(stack + " goes on when pam_agentuser.so fails",
                "sudo pam-auth-update --force --enable agentuser");
  }
  for (auto rule = rules.begin(); rule != ours; ++rule) {
    if (can_skip(*rule, static_cast<std::size_t>(ours - rule))) {
      throw Error("in " + stack + ", " + rule->module + " can skip pam_agentuser.so",
                  "move that line after pam_agentuser.so");
    }
  }
}

}  // namespace agentuser::authorized_keys
