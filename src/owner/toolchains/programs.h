// From PATH to everything that its programs need: symlinks, installations and interpreters.
#pragma once

#include "owner/toolchains/view.h"

namespace agentuser::owner::toolchains {

inline constexpr std::size_t kMaxPathEntries = 128;
/// This limit is for each directory on PATH.
inline constexpr std::size_t kMaxProgramsExamined = 4096;

class Programs {
 public:
  /// Drops entries that are relative, missing or in a writable tree. One that names a version which
  /// has been uninstalled becomes the newest version beside it.
  Programs(const OwnerFiles& files, View& view, const std::string& search_path);

  /// Where the owner's shell would find this name. A path is returned if it is a program.
  [[nodiscard]] std::optional<std::string> find(const std::string& program) const;
  /// Shows a program, the installation that it is part of and its interpreter.
  void show(const std::string& program);
  /// Shows every program on PATH, and returns the entries that work inside, in order.
  std::vector<std::string> show_search_path();

 private:
  void show_directory(const std::string& directory);
  void show_installation(const std::string& file);
  void show_prefix(const std::string& prefix);
  void show_conda_prefix(const std::string& prefix);
  void show_what_runs(const std::string& script);
  void show_interpreter(const std::string& shebang);
  void show_launched(const std::string& line, const std::string& directory);
  [[nodiscard]] bool is_prefix(const std::string& directory) const;
  [[nodiscard]] bool has(const std::string& directory, const char* name) const;

  const OwnerFiles& files_;
  View& view_;
  std::vector<std::string> directories_;
  /// Real paths of the programs and prefixes that have been dealt with.
  std::set<std::string> done_;
};

}  // namespace agentuser::owner::toolchains
