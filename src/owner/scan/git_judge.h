// Decides, for a git control file that can start a program, whether it is the owner's, which
// stays, or the agent's, which is moved aside.
#pragma once

#include "owner/git/git_files.h"
#include "owner/scan/scan_context.h"

namespace agentuser::owner::scan {

class GitJudge {
 public:
  explicit GitJudge(ScanContext& context) : context_(context) {}

  /// Starts a round of judgements, and forgets the previous round's symlinks and dependencies.
  void begin_round();
  /// Starts on one subject: a repository or a ".git" file. If `presumed_author` is the agent, each
  /// of its files counts as the agent's unless it is known to be the owner's.
  void begin_subject(Author presumed_author);
  /// Whether the subject has anything of the owner's that starts a program.
  [[nodiscard]] bool found_owners_program() const { return found_owners_program_; }

  /// Follows `path` as git would, judging each symlink in the trees on the way. Empty if one was
  /// moved aside.
  std::optional<std::string> resolve(const std::string& path);
  /// Judges a file that is dangerous whatever it holds, and moves it aside if it is the agent's.
  /// Returns true if the file may stay.
  bool keep_or_move_aside(const std::string& path, const tree::Inode& file);
  /// Judges each setting of a configuration file, and returns those that are left in it.
  git::GitConfig judge_config(const std::string& path, const tree::Inode& file,
                              const tree::Inode& repository);
  /// Parses a file that the agent cannot write.
  std::optional<git::GitConfig> read_config(const std::string& path, const tree::Inode& file);

  /// Records that a change to this path calls for another round. With `entries`, it is a change to
  /// anything directly in it that does.
  void add_dependency(const std::string& path, bool entries = false);
  [[nodiscard]] bool depends_on(const std::string& path) const;
  /// The owner's symlinks that were followed.
  [[nodiscard]] const std::set<std::string>& links() const { return links_; }

 private:
  Author likely_author(const std::string& path, const tree::Inode& file) const;
  bool move_aside(const std::string& path);
  void write_config(const std::string& path, const git::GitConfig& config);

  struct ParsedConfig {
    std::string text;
    git::GitConfig config;
    bool used = true;
  };

  ScanContext& context_;
  Author presumed_author_ = Author::kUnknown;
  bool found_owners_program_ = false;
  std::set<std::string> dependencies_;
  std::set<std::string> listed_directories_;
  std::set<std::string> links_;
  std::map<std::string, ParsedConfig> parsed_;
};

}  // namespace agentuser::owner::scan
