// Which files make a directory a repository, which of them can make git run a program, and which
// hold only data. The keeper's guard and the rules of `review` both decide by this.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "owner/git/git_files.h"

namespace agentuser::owner::git {

inline constexpr char kHeadFile[] = "HEAD";
/// It names another directory, from which git then takes the configuration and the hooks.
inline constexpr char kCommonDirFile[] = "commondir";
inline constexpr char kConfigFile[] = "config";
inline constexpr char kWorktreeConfigFile[] = "config.worktree";
inline constexpr char kHooksDirectory[] = "hooks";

/// The landmarks are the entries by which git recognises a directory as a repository.
inline constexpr std::array<std::string_view, 4> kLandmarks{kHeadFile, kCommonDirFile, "objects",
                                                            "refs"};

/// The control entries of a repository decide which programs git runs in it.
inline constexpr std::array<std::string_view, 4> kControlEntries{kConfigFile, kWorktreeConfigFile,
                                                                 kCommonDirFile, kHooksDirectory};

/// A file of an unfinished rebase or cherry-pick, which `--continue` acts on.
struct SequencerFile {
  /// Relative to the repository's directory.
  const char* path;
  bool (*runs_a_program)(std::string_view contents);
};

inline constexpr std::array<SequencerFile, 3> kSequencerFiles{{
    {"rebase-merge/git-rebase-todo", todo_runs_a_command},
    {"rebase-merge/strategy", strategy_is_a_path},
    {"sequencer/opts", strategy_is_a_path},
}};

/// Whether git takes a directory for a repository, whatever it is called. `has` tells whether the
/// directory has an entry of the given name.
bool has_repository_landmarks(const std::function<bool(const char* name)>& has);

// Each of the following takes a path relative to the repository's directory.

/// Whether a commit, a merge, a fetch or a stash writes this path, and nothing in it can name a
/// program or another file.
bool is_data_path(std::string_view path);
/// Whether this is the repository's directory itself, or one that holds both data and other files.
bool is_parent_of_data(std::string_view path);
bool is_object_path(std::string_view path);
bool is_ref_path(std::string_view path);

}  // namespace agentuser::owner::git
