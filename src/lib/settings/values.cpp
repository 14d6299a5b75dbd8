#include "lib/settings/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/base/formatting.h"
#include "lib/base/system_paths.h"
#include "lib/base/text.h"
#include "lib/base/uid_range.h"
#include "lib/settings/quantities.h"

namespace agentuser::settings {
namespace {

/// Below these a sandbox cannot start a shell.
constexpr std::uint64_t kLeastMemory = 16ULL << 20U;
constexpr std::uint64_t kLeastTasks = 8;
/// The kernel's own limit on process ids.
constexpr std::uint64_t kMostTasks = 4'194'304;
constexpr std::uint64_t kMostCpuPercent = 1'000'000;
constexpr std::uint64_t kMostAgents = 100'000;
constexpr std::size_t kLongestName = 128;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, to_lower(text)) > 0;
}

bool means_no_limit(std::string_view text) {
  return is_one_of(text, {kUnlimited, "none", "max", "infinity"});
}

std::string without_separators(std::string_view word) {
  std::string letters = to_lower(word);
  std::erase_if(letters,
                [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return letters;
}

Json read_choice(const Json& value, std::span<const std::string_view> choices) {
  return choices[choice_index(text_of(value), choices)];
}

std::uint64_t within(std::uint64_t value, std::uint64_t least, std::uint64_t most,
                     std::string_view unit = {}) {
  if (value < least || value > most) {
    throw invalid_input(
        fmt::format("{0}{1} is not between {2}{1} and {3}{1}", value, unit, least, most));
  }
  return value;
}

/// What follows "~" or "$HOME", if the path starts with one.
std::optional<std::string> under_home(const std::string& path) {
  for (const std::string home : {"~", "$HOME", "${HOME}"}) {
    if (path == home || path.starts_with(home + "/")) return path.substr(home.size());
  }
  return std::nullopt;
}

bool has_parent_step(std::string_view path) {
  return std::ranges::count(split(path, '/'), "..") > 0;
}

}  // namespace

std::string text_of(const Json& value) {
  if (value.is_number() || value.is_boolean()) return value.dump();
  if (!value.is_string()) {
    const char* found = value.is_array() ? "a list" : value.is_object() ? "a section" : "nothing";
    throw invalid_input(fmt::format("expected one value, found {}", found));
  }
  const std::string_view text = trim(value.get_ref<const std::string&>());
  if (text.empty()) throw invalid_input("a value is empty");
  if (text.size() > kMaxValueBytes) {
    throw invalid_input(
        fmt::format("a value is longer than the limit of {} bytes", kMaxValueBytes));
  }
  if (!is_printable(text)) {
    throw invalid_input(quote_input(text) + " has a control character, or is not UTF-8");
  }
  return std::string(text);
}

std::size_t choice_index(std::string_view word, std::span<const std::string_view> choices) {
  const auto choice = std::ranges::find(choices, without_separators(word), without_separators);
  if (choice == choices.end()) {
    const std::vector<std::string> names(choices.begin(), choices.end());
    throw invalid_input(fmt::format("{} is not one of {}", quote_input(word), join(names, ", ")),
                        fmt::format("the nearest is \"{}\"", nearest(word, names)));
  }
  return static_cast<std::size_t>(choice - choices.begin());
}

Json read_switch(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  if (is_one_of(text, {"true", "yes", "on", "1"})) return true;
  if (is_one_of(text, {"false", "no", "off", "0"})) return false;
  throw invalid_input(quote_input(text) + " is neither true nor false");
}

Json read_share_mode(const Json& value, const PathContext& /*paths*/) {
  return read_choice(value, kShareModeNames);
}

Json read_git_mode(const Json& value, const PathContext& /*paths*/) {
  return read_choice(value, kGitModeNames);
}

Json read_root_level(const Json& value, const PathContext& /*paths*/) {
  return read_choice(value, kRootLevelNames);
}

Json read_network_mode(const Json& value, const PathContext& /*paths*/) {
  return read_choice(value, kNetworkModeNames);
}

Json read_preset_name(const Json& value, const PathContext& /*paths*/) {
  const std::string name = to_lower(text_of(value));
  if (name.size() > kLongestName || name.starts_with('.') ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos) {
    throw invalid_input(quote_input(name) + " is not the name of a preset",
                        R"(write a list like ["claude", "npm"])");
  }
  if (is_one_of(name, {"auto", "none"})) {
    throw invalid_input(quote_input(name) + " cannot stand beside other presets");
  }
  return name;
}

Json read_sign_in(const Json& value, const PathContext& /*paths*/) {
  return read_choice(value, std::array<std::string_view, 2>{"shared", "own"});
}

Json read_open_urls(const Json& value, const PathContext& /*paths*/) {
  return read_choice(value, kOpenUrlsNames);
}

Json read_clipboard(const Json& value, const PathContext& /*paths*/) {
  return read_choice(value, kClipboardNames);
}

Json read_branch_pattern(const Json& value, const PathContext& /*paths*/) {
  constexpr std::string_view kBranches = "refs/heads/";
  std::string pattern = text_of(value);
  if (is_one_of(pattern, {"true", "false", "yes", "no"})) {
    throw invalid_input(
        quote_input(pattern) + " looks like a switch, and this is a list of branches",
        R"(write ["agent/*"], or ["*"] for every branch, or [] for none)");
  }
  if (pattern.starts_with(kBranches)) pattern.erase(0, kBranches.size());
  if (pattern.empty() || pattern.starts_with("refs/") || pattern.ends_with('/') ||
      pattern.starts_with('!') || pattern.find_first_of(" ~^:\\") != pattern.npos) {
    throw invalid_input(quote_input(text_of(value)) + " is not a pattern of branch names",
                        "write it like agent/* or main");
  }
  return pattern;
}

Json read_shell(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  if (text.starts_with('/')) return read_path(value, {});
  const std::string name = to_lower(text);
  if (name.size() > kLongestName ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos) {
    throw invalid_input(quote_input(text) + " is not the name of a shell",
                        R"(write a name like "zsh", a whole path, or "auto")");
  }
  return name;
}

Json read_memory(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  if (means_no_limit(text)) return kUnlimited;
  const std::uint64_t bytes = parse_size(text);
  if (bytes < kLeastMemory) {
    throw invalid_input(fmt::format("{} is less than the {} that a sandbox needs to start",
                                    quote_input(text), format_size(kLeastMemory)),
                        R"(give more, or "unlimited")");
  }
  return format_size(bytes);
}

Json read_history_size(const Json& value, const PathContext& /*paths*/) {
  constexpr std::uint64_t kLeast = 8U << 20U;
  constexpr std::uint64_t kMost = std::uint64_t{1} << 40U;
  const std::string text = text_of(value);
  if (is_one_of(text, {"off", "false", "no", "0"})) return "off";
  // "none" could mean no history or no limit.
  const bool is_word = means_no_limit(text) || is_one_of(text, {"true", "yes", "on"});
  const std::uint64_t bytes = is_word ? 0 : parse_size(text);
  if (bytes < kLeast || bytes > kMost) {
    throw invalid_input(quote_input(text) + " is not a size from 8M to 1T",
                        R"(give a size such as "2G", or "off")");
  }
  return format_size(bytes);
}

Json read_cpu(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  if (means_no_limit(text)) return kUnlimited;
  return format_cpu(within(parse_cpu(text), 1, kMostCpuPercent, "%"));
}

Json read_tasks(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  if (means_no_limit(text)) return kUnlimited;
  return within(parse_count(text), kLeastTasks, kMostTasks);
}

Json read_disk(const Json& value, const PathContext& /*paths*/) {
  // An image is one file, and ext4 holds none of 16T.
  constexpr std::uint64_t kMost = 15ULL << 40U;
  const std::string text = text_of(value);
  if (means_no_limit(text)) return kUnlimited;
  const std::uint64_t bytes = parse_size(text);
  if (bytes < kLeastDisk || bytes > kMost) {
    throw invalid_input(quote_input(text) + " is not a size from 16M to 15T",
                        R"(give a size such as "20G", or "unlimited")");
  }
  return format_size(bytes);
}

Json read_io(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  if (means_no_limit(text)) return kUnlimited;
  const std::uint64_t bytes = parse_rate(text);
  if (bytes < 1U << 20U) {
    throw invalid_input(quote_input(text) + " is less than the 1M/s that a sandbox needs to start",
                        R"(give more, or "unlimited")");
  }
  return format_rate(bytes);
}

Json read_tokens(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  return means_no_limit(text) ? kUnlimited : format_budget(parse_budget(text));
}

Json read_free_space(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  const std::uint64_t bytes = is_one_of(text, {"off", "false", "none", "0"}) ? 0 : parse_size(text);
  return bytes == 0 ? "off" : format_size(bytes);
}

Json read_agent_count(const Json& value, const PathContext& /*paths*/) {
  return within(parse_count(text_of(value)), 0, kMostAgents);
}

Json read_lifetime(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  if (is_one_of(text, {kNever}) || means_no_limit(text)) return kNever;
  return format_duration(parse_duration(text));
}

// A ceiling of six minutes where six months were meant would destroy everybody's agents.
Json read_longest_lifetime(const Json& value, const PathContext& paths) {
  const std::string text(trim(text_of(value)));
  if (text.ends_with('m')) throw minutes_or_months(text);
  return read_lifetime(value, paths);
}

Json read_path(const Json& value, const PathContext& paths) {
  const std::string text = text_of(value);
  const auto rest = under_home(text);
  if (!rest && (text.starts_with('~') || text.starts_with('$'))) {
    throw invalid_input(quote_input(text) + " is not expanded: only ~ and $HOME are",
                        "write the whole path");
  }
  const std::string& base = rest ? paths.home : paths.cwd;
  if (!text.starts_with('/') && (base.empty() || (base == "~" && has_parent_step(text)))) {
    throw invalid_input(quote_input(text) + " is not an absolute path", "write the whole path");
  }
  const std::string whole = text.starts_with('/') ? text : base + "/" + rest.value_or(text);
  std::string path = std::filesystem::path(whole).lexically_normal().string();
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  // The home and the current directory have not been checked yet.
  return text_of(path);
}

Json read_system_path(const Json& value, const PathContext& /*paths*/) {
  const auto path = read_path(value, {}).get<std::string>();
  if (!may_show_from_system(path)) {
    throw invalid_input("a sandbox keeps " + quote_input(path) + " for itself",
                        "name a path below /etc or /var/lib, or one such as /srv/tools");
  }
  return path;
}

Json read_pattern(const Json& value, const PathContext& /*paths*/) {
  std::string pattern = text_of(value);
  if (under_home(pattern) || has_parent_step(pattern)) {
    throw invalid_input(quote_input(pattern) + " leads outside the project",
                        R"(write a gitignore pattern like ".env" or "/config/*.key")");
  }
  // git would take the first as a comment and never match the second.
  if (pattern.starts_with('#')) pattern.insert(0, "\\");
  const std::size_t start = pattern.starts_with('!') ? 1 : 0;
  if (pattern.compare(start, 2, "./") == 0) pattern.erase(start, 1);
  return text_of(pattern);
}

void check_variable_name(std::string_view name) {
  constexpr std::string_view kLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
  if (name.empty() || name.size() > kLongestName || (name[0] >= '0' && name[0] <= '9') ||
      name.find_first_not_of(kLetters) != std::string_view::npos) {
    throw invalid_input(
        quote_input(name) + " is not the name of a variable",
        fmt::format("use up to {} letters, digits and _, with no digit first", kLongestName));
  }
  constexpr std::array<std::string_view, 7> kOurs{"HOME", "USER",      "LOGNAME",        "SHELL",
                                                  "PWD",  "AGENTUSER", "XDG_RUNTIME_DIR"};
  if (std::ranges::count(kOurs, name) > 0 || name.starts_with("AGENTUSER_")) {
    throw invalid_input(
        fmt::format("{} is set by agentuser itself", name),
        name == "SHELL" ? R"(the setting shell, as in shell = "zsh")" : "use another name");
  }
}

Json read_variable(const std::string& name, const Json& value) {
  check_variable_name(name);
  // 3.10 would become 3.1.
  if (value.is_number_float() || value.is_structured() || value.is_null()) {
    throw invalid_input(name + " must be text", "put its value in quotes");
  }
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  if (text.size() > kMaxVariableBytes) {
    throw invalid_input(
        fmt::format("{} is longer than the limit of {}", name, format_bytes(kMaxVariableBytes)));
  }
  if (text.find('\0') != std::string::npos) throw invalid_input(name + " has a NUL byte");
  if (Json::parse(dump_json(text)) != text) throw invalid_input(name + " is not UTF-8");
  if (name == "PATH" && text.find('$') != std::string::npos) {
    throw invalid_input("variables are not expanded, so this PATH would lose its directories",
                        "add the directory to your own PATH, then run agentuser modify");
  }
  return text;
}

std::pair<std::uint32_t, std::uint32_t> range_of(const Json& value) {
  const std::string text = text_of(value);
  const auto ends = split(text, '-');
  const auto first = parse_integer<std::uint32_t>(trim(ends.front()));
  const auto last = parse_integer<std::uint32_t>(trim(ends.back()));
  if (ends.size() != 2 || !first || !last || *first > *last) {
    throw invalid_input(quote_input(text) + " is not a range", "write it as FIRST-LAST");
  }
  return {*first, *last};
}

Json read_root_id_range(const Json& value, const PathContext& /*paths*/) {
  const auto [first, last] = range_of(value);
  if (!is_private_id_range(first, last)) {
    throw invalid_input(fmt::format("{}-{} cannot hold an agent's private ids", first, last),
                        fmt::format("give {} ids or more, within {}-{}", kPrivateIds,
                                    kLastReservedUid + 1, kHighestAgentUid));
  }
  return fmt::format("{}-{}", first, last);
}

Json read_uid_range(const Json& value, const PathContext& /*paths*/) {
  const auto [first, last] = range_of(value);
  if (!is_agent_uid_range(first, last)) {
    throw invalid_input(fmt::format("{}-{} has uids that the system keeps for itself", first, last),
                        fmt::format("stay within {}-{} or {}-{}", kLowestAgentUid,
                                    kFirstReservedUid - 1, kLastReservedUid + 1, kHighestAgentUid));
  }
  return fmt::format("{}-{}", first, last);
}

}  // namespace agentuser::settings
