// Decides, for a git control file that can start a program, whether it is the owner's, which
// stays, or the agent's, which is moved aside.
#pragma once

#include "owner/git/git_files.h"
#include "owner/scan/scan_context.h"

namespace agentuser::owner::scan {

class GitJudge {
 public:
  explicit GitJudge(ScanContext& context) : context_(context) {}

  /// Starts a round of judgements, forgetting the last one's covers and interests.
  void begin_round();
  /// Starts on one repository or pointer. `suspect` is blamed where nothing else tells.
  void begin_subject(Author suspect);
  /// Whether the subject has anything of the owner's that starts a program.
  [[nodiscard]] bool found_owners_program() const { return found_owners_program_; }

  /// Follows `path` as git would, judging each symlink in the trees on the way. Empty if one was
  /// moved aside.
  std::optional<std::string> reach(const std::string& path);
  /// Judges a file that is dangerous whatever it holds. False if it was moved aside.
  bool keeps(const std::string& path, const tree::Inode& file);
  /// Judges each setting of a configuration file, and returns those that are left in it.
  git::GitConfig judge_config(const std::string& path, const tree::Inode& file,
                              const tree::Inode& repository);
  /// Parses a file that the agent cannot write.
  std::optional<git::GitConfig> read_config(const std::string& path, const tree::Inode& file);

  /// A change to this path, or to what is directly in it if `entries`, calls for another round.
  void take_interest(const std::string& path, bool entries = false);
  [[nodiscard]] bool is_of_interest(const std::string& path) const;
  /// The owner's symlinks that were followed.
  [[nodiscard]] const std::set<std::string>& links() const { return links_; }

 private:
  Author blame(const std::string& path, const tree::Inode& file) const;
  bool move_aside(const std::string& path);
  void write_config(const std::string& path, const git::GitConfig& config);

  struct ParsedConfig {
    std::string text;
    git::GitConfig config;
    bool used = true;
  };

  ScanContext& context_;
  Author suspect_ = Author::kUnknown;
  bool found_owners_program_ = false;
  std::set<std::string> interests_;
  std::set<std::string> listed_;
  std::set<std::string> links_;
  std::map<std::string, ParsedConfig> parsed_;
};

}  // namespace agentuser::owner::scan
