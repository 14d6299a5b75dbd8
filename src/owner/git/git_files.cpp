#include "owner/git/git_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <random>
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/formatting.h"
#include "lib/base/text.h"

namespace agentuser::owner::git {
namespace {

constexpr std::string_view kInertKeys = R"(
  advice.* agentuser.agentsremote color.* extensions.* feature.* gc.auto gc.autodetach index.* init.defaultbranch
  core.abbrev core.autocrlf core.bare core.checkstat core.compression core.eol core.filemode
  core.ignorecase core.logallrefupdates core.longpaths core.precomposeunicode core.quotepath
  core.repositoryformatversion core.safecrlf core.sharedrepository core.sparsecheckout
  core.sparsecheckoutcone core.symlinks core.untrackedcache core.whitespace
  branch.*.description branch.*.merge branch.*.pushremote branch.*.rebase branch.*.remote
  branch.*.vscode-merge-base branch.autosetupmerge branch.autosetuprebase
  remote.*.fetch remote.*.gh-resolved remote.*.mirror remote.*.partialclonefilter
  remote.*.promisor remote.*.prune remote.*.push remote.*.pushurl remote.*.tagopt remote.*.url
  submodule.*.active submodule.*.branch submodule.*.ignore submodule.*.shallow submodule.*.url
  submodule.active submodule.recurse
  commit.gpgsign diff.renames fetch.prune maintenance.auto
  lfs.*.access lfs.*.locksverify lfs.locksverify lfs.repositoryformatversion
  merge.conflictstyle merge.ff protocol.version pull.ff pull.rebase push.autosetupremote
  push.default rebase.autosquash rebase.autostash receive.denycurrentbranch
  receive.denynonfastforwards rerere.enabled tag.gpgsign user.email user.name
)";

/// Whether a shell takes the line for a check that git-lfs exists, with a message that is only
/// text.
bool is_lfs_check(std::string_view line) {
  constexpr std::string_view kEnd = "\"; exit 2; }";
  for (const std::string_view start :
       {R"(command -v git-lfs >/dev/null 2>&1 || { echo >&2 ")",
        R"(command -v git-lfs >/dev/null 2>&1 || { printf >&2 "\n%s\n\n" ")"}) {
    if (line.size() < start.size() + kEnd.size() || !line.starts_with(start) ||
        !line.ends_with(kEnd))
      continue;
    const std::string_view message =
        line.substr(start.size(), line.size() - start.size() - kEnd.size());
    return message.find_first_of(std::string_view("\"$`\0", 4)) == message.npos &&
           !message.ends_with('\\');
  }
  return false;
}

}  // namespace

std::optional<Output> run_git_alone(std::vector<std::string> arguments, std::string_view input) {
  constexpr std::chrono::seconds kGitTimeout{20};
  arguments.insert(arguments.begin(), "/usr/bin/git");
  try {
    return run({.arguments = std::move(arguments),
                .environment = {"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
                                "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}},
               input, kGitTimeout);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> read_control_file(const tree::Inode& file) {
  const Fd open = file.is_regular() ? file.reopen() : Fd();
  try {
    if (open) return read_all(open.get(), kSmallFileLimit, "a control file");
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::optional<GitConfig> parse_git_config(const std::string& text) {
  constexpr int kSyntaxError = 128;
  if (text.empty()) return GitConfig{};
  const auto output = run_git_alone(
      {"--git-dir=/dev/null", "config", "--file=-", "--no-includes", "--null", "--list"}, text);
  // After a syntax error git has listed all that it would have acted on.
  const bool listed =
      output && (output->status == 0 || (output->status == kSyntaxError &&
                                         output->err.find("bad config line") != std::string::npos));
  if (!listed) return std::nullopt;
  GitConfig config;
  for (const auto& entry : split(output->out, '\0')) {
    if (entry.empty()) continue;
    const auto newline = entry.find('\n');
    config.push_back({entry.substr(0, newline), std::nullopt});
    if (newline != std::string::npos) config.back().value = entry.substr(newline + 1);
  }
  return config;
}

std::optional<std::vector<GitConfig>> parse_git_configs(const std::vector<std::string>& texts) {
  // No text can hold this setting. One that ends in the middle of a value swallows it instead.
  std::random_device random;
  const std::string mark = "end" + std::to_string(random()) + "x" + std::to_string(random());
  std::string all;
  for (const std::string& text : texts) {
    if (text.find('\0') != text.npos) return std::nullopt;
    all.append(text).append(text.ends_with('\n') ? "[" : "\n[").append(mark).append("]\nhere\n");
  }
  std::vector<GitConfig> configs(1);
  for (GitSetting& setting : parse_git_config(all).value_or(GitConfig{})) {
    if (setting.key == mark + ".here") {
      configs.emplace_back();
    } else {
      configs.back().push_back(std::move(setting));
    }
  }
  configs.pop_back();
  return configs.size() == texts.size() ? std::optional(std::move(configs)) : std::nullopt;
}

std::string format_git_config(const GitConfig& config) {
  std::string text;
  std::string current;
  for (const GitSetting& setting : config) {
    const auto first = setting.key.find('.');
    const auto last = setting.key.rfind('.');
    if (first == std::string::npos) continue;
    std::string header = "[" + setting.key.substr(0, first);
    if (last != first)
      header += " " + git_config_quote(setting.key.substr(first + 1, last - first - 1));
    if (header != current) text += header + "]\n";
    current = std::move(header);
    text += "\t" + setting.key.substr(last + 1);
    text += setting.value ? " = " + git_config_quote(*setting.value) + "\n" : "\n";
  }
  return text;
}

std::string object_format_in(const std::string& config) {
  const auto settings =
      config.find("sha256") == std::string::npos ? std::nullopt : parse_git_config(config);
  const GitSetting sha256{"extensions.objectformat", "sha256"};
  return settings && std::ranges::count(*settings, sha256) != 0 ? "sha256" : "sha1";
}

bool is_inert(const GitSetting& setting) {
  static const std::vector<std::string> keys = words(kInertKeys);
  const std::string value = setting.value.value_or("");
  if (setting.key == "core.fsmonitor") return value == "false";
  if (setting.key == "core.hookspath") return value == "/dev/null";
  // "HELPER::ADDRESS" in place of a URL or a remote's name runs a helper.
  const bool is_address = setting.key.ends_with("url") || setting.key.ends_with("remote");
  if (is_address && value.find("::") < value.find_first_of("/[")) return false;
  return std::ranges::any_of(keys, [&](const std::string& key) {
    return ::fnmatch(key.c_str(), setting.key.c_str(), 0) == 0;
  });
}

bool is_inert_hook(std::string_view text) {
  if (text.empty()) return true;
  const auto lines = split(text, '\n');
  if (lines.size() != 4 || lines[0] != "#!/bin/sh" || !is_lfs_check(lines[1]) || !lines[3].empty())
    return false;
  return std::ranges::any_of(
      std::array{"post-checkout", "post-commit", "post-merge", "pre-push"},
      [&](const std::string& hook) { return lines[2] == "git lfs " + hook + " \"$@\""; });
}

std::string git_path_in(std::string_view text) {
  while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
  return std::string(text.substr(0, text.find('\0')));
}

std::optional<std::string> parse_git_pointer(std::string_view text) {
  constexpr std::string_view kPrefix = "gitdir: ";
  if (!text.starts_with(kPrefix)) return std::nullopt;
  return git_path_in(text.substr(kPrefix.size()));
}

std::string relative_to(const std::string& directory, const std::string& path) {
  return path.starts_with('/') ? path : join_path(directory, path);
}

bool todo_runs_a_command(std::string_view todo) {
  // No other instruction starts with "x" or "ex".
  return std::ranges::any_of(split(todo, '\n'), [](const std::string& line) {
    return trim(line).starts_with('x') || trim(line).starts_with("ex");
  });
}

bool strategy_is_a_path(std::string_view text) { return text.find('/') != std::string_view::npos; }

std::vector<std::string> tracked_among(const std::string& checkout,
                                       const std::vector<std::string>& paths) {
  // Reading the index starts only the file monitor, and a fetch if a sparse index is expanded.
  std::vector<std::string> arguments{"-C", checkout, "--git-dir=.git", "--literal-pathspecs"};
  for (const char* word : {"-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "ls-files",
                           "--sparse", "-z", "--"}) {
    arguments.emplace_back(word);
  }
  arguments.insert(arguments.end(), paths.begin(), paths.end());
  const auto output = paths.empty() ? std::nullopt : run_git_alone(std::move(arguments), {});
  std::vector<std::string> tracked;
  for (const auto& name : split(output ? output->out : "", '\0')) {
    if (!name.empty()) tracked.push_back(join_path(checkout, name));
  }
  return tracked;
}

}  // namespace agentuser::owner::git
