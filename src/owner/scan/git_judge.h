// Decides, for a git control file that can start a program, whether it is the owner's, which
// stays, or the agent's, which is moved aside.
#pragma once

#include "owner/scan/config_cache.h"
#include "owner/scan/scan_context.h"

namespace agentuser::owner::scan {

/// What the judgement of one subject, a repository or a ".git" file, met on its way.
struct Findings {
  /// A change to one of these calls for another judgement. A path that ends in "/" stands for
  /// everything directly in that directory.
  std::set<std::string> dependencies;
  /// The owner's symlinks that were followed.
  std::set<std::string> links;
  /// Whether it has anything of the owner's that starts a program.
  bool has_owners_program = false;
};

class GitJudge {
 public:
  GitJudge(ScanContext& context, ConfigCache& configs) : context_(context), configs_(configs) {}

  /// Follows `path` as git would, judging each symlink in the trees on the way. Empty if one was
  /// moved aside.
  std::optional<std::string> resolve(const std::string& path);
  /// Follows `path`, and opens what is there if the agent can reach it.
  std::optional<std::pair<std::string, tree::Inode>> resolve_and_open(const std::string& path);
  /// Judges a file that is dangerous whatever it holds, and moves it aside if it is the agent's.
  /// Returns true if the file may stay.
  bool keep_or_move_aside(const std::string& path, const tree::Inode& file);
  /// Forgets that the file was the owner's.
  void disown(const tree::Inode& file);
  /// Judges each setting of a configuration file, and returns those that are left in it.
  git::GitConfig judge_config(const std::string& path, const tree::Inode& file,
                              const tree::Inode& repository);
  /// Parses a file that the agent cannot write.
  std::optional<git::GitConfig> read_config(const tree::Inode& file);
  [[nodiscard]] Author likely_author(const std::string& path, const tree::Inode& file) const;
  void add_dependency(const std::string& path);

  /// If this is the agent, each file counts as the agent's unless it is known to be the owner's.
  Author presumed_author = Author::kUnknown;
  Findings findings;

 private:
  /// A chmod must neither make a file look dangerous nor keep it from being judged.
  void make_readable(const std::string& path, const tree::Inode& file);

  ScanContext& context_;
  ConfigCache& configs_;
};

}  // namespace agentuser::owner::scan
