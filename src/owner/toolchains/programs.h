// From PATH to everything that its programs need: symlinks, installations and interpreters.
#pragma once

#include "owner/toolchains/view.h"

namespace agentuser::owner::toolchains {

inline constexpr std::size_t kMaxPathEntries = 128;
/// This limit is for each directory on PATH.
inline constexpr std::size_t kMaxProgramsExamined = 4096;

/// Splits at spaces outside quotes, and drops the quotes.
std::vector<std::string> quoted_words(std::string_view line);

class Programs {
 public:
  /// Drops entries that are relative, missing or in a writable tree. One that names a version which
  /// has been uninstalled becomes the newest version beside it.
  Programs(const OwnerFiles& files, View& view, const std::string& search_path);

  /// Where the owner's shell would find this name. A path is returned if it is a program.
  [[nodiscard]] std::optional<std::string> find(const std::string& program) const;
  /// Shows a program, the installation that it is part of and its interpreter.
  void show(const std::string& program);
  /// As `show`, for a file in a tree of packages that need not be executable.
  void show_with_packages(const std::string& file);
  /// Shows what a script starts, or what the loader needs for a program or a library.
  void show_what_runs(const std::string& file);
  /// Shows a directory of libraries, or only the libraries if it may hold other things.
  void show_libraries(const std::string& directory);
  /// Shows the installed parts of a directory that has "lib" beside "bin" or "include".
  void show_if_installation(const std::string& directory);
  /// Shows every program on PATH, and returns the entries that work inside, in order.
  std::vector<std::string> show_search_path();

 private:
  void show_directory(const std::string& directory);
  void show_installation(const std::string& file);
  void show_prefix(const std::string& prefix);
  void show_conda_prefix(const std::string& prefix);
  void show_loaded(const std::string& file);
  void show_interpreter(const std::string& shebang);
  void show_launched(const std::string& line, const std::string& directory);
  [[nodiscard]] bool is_prefix(const std::string& directory) const;
  [[nodiscard]] bool has(const std::string& directory, const char* name) const;

  const OwnerFiles& files_;
  View& view_;
  std::vector<std::string> directories_;
  /// Real paths of the programs, libraries and directories that have been dealt with.
  std::set<std::string> done_;
};

}  // namespace agentuser::owner::toolchains
