// The formats of git's control files, and which of their contents can start a program.
#pragma once

#include <vector>

#include "lib/base/capture.h"
#include "lib/tree/inode.h"

namespace agentuser::owner::git {

struct GitSetting {
  /// As `git config --list` spells it: section and name in lower case.
  std::string key;
  std::optional<std::string> value;

  bool operator==(const GitSetting&) const = default;
};

using GitConfig = std::vector<GitSetting>;

/// Empty unless it is a readable regular file of at most 1 MiB.
std::optional<std::string> read_control_file(const tree::Inode& file);

/// Runs the system's git with no system or global configuration and no network. Empty if it cannot
/// be run or takes too long.
std::optional<Output> run_git_alone(std::vector<std::string> arguments,
                                    std::string_view input = {});

/// Asks git itself, so that the two cannot disagree. It gets the text on stdin, outside any
/// repository, and follows no include, so it can start nothing. Empty if git cannot be run.
std::optional<GitConfig> parse_git_config(const std::string& text);
/// Parses many texts with one run of git. Empty unless each is whole and valid by itself.
std::optional<std::vector<GitConfig>> parse_git_configs(const std::vector<std::string>& texts);
std::string format_git_config(const GitConfig& config);
/// "sha1" or "sha256", by the text of a repository's configuration.
std::string object_format_in(const std::string& config);
/// Whether it is on the list of settings known to start no program and to name no other file.
bool is_inert(const GitSetting& setting);

/// Whether a hook is empty or one that git-lfs installs, and so runs nothing that its writer chose.
bool is_inert_hook(std::string_view text);

/// The path in a file that holds only one, as git reads it.
std::string git_path_in(std::string_view text);
/// The target of a ".git" file.
std::optional<std::string> parse_git_pointer(std::string_view text);
/// `path` if it is absolute, and otherwise `path` under `directory`.
std::string relative_to(const std::string& directory, const std::string& path);

bool todo_runs_a_command(std::string_view todo);
/// git runs "git-merge-STRATEGY", which with a slash in it is a path in the checkout.
bool strategy_is_a_path(std::string_view text);

/// Those of `paths` that the repository of `checkout` tracks. The repository's configuration must
/// be the owner's.
std::vector<std::string> tracked_among(const std::string& checkout,
                                       const std::vector<std::string>& paths);

}  // namespace agentuser::owner::git
