// One project's history: the files as they were last seen, and the agent's changes to them.
// docs/history.md describes the format.
#pragma once

#include <map>

#include "owner/history/contents.h"
#include "owner/history/version.h"

namespace agentuser::owner::history {

/// The limits that docs/history.md states.
inline constexpr std::int64_t kLargestFile = 50 << 20;
inline constexpr std::int64_t kLargestIgnoredFile = 1 << 20;
inline constexpr std::int64_t kMostFiles = 100'000;

class Store {
 public:
  /// Whose the contents at a path are.
  enum class Origin { kUnknown, kOwner, kAgent };

  /// Makes the store if there is none. Throws if it is damaged or of a later format.
  explicit Store(const std::string& directory);

  [[nodiscard]] const std::string& directory() const { return directory_; }
  [[nodiscard]] Database& database() { return database_; }
  [[nodiscard]] Contents& contents() { return contents_; }

  /// Keeps other writers out for as long as the result lives. A keeper passes `on_wait`, and
  /// waits as long as an undo takes.
  [[nodiscard]] Fd lock(const std::function<void()>& on_wait = {}) const;
  /// What is not committed is lost when the store is closed.
  void begin();
  void commit();

  /// Zero or empty if the fact was never set.
  std::int64_t number(std::string_view fact);
  std::string text(std::string_view fact);
  template <typename Value>
  void set(std::string_view fact, const Value& value) {
    database_.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", fact, value);
  }

  Version last_seen(const std::string& path);
  /// By name.
  std::map<std::string, Version> last_seen_in(const std::string& directory);
  void see(const std::string& path, const Version& before, const Version& now);
  /// Drops every trace of `path` and of what is below it.
  void forget(const std::string& path);
  Origin origin_of(const std::string& path, std::int64_t contents);

  /// `rows` are from "SELECT * FROM changes".
  static std::vector<Change> changes_in(Rows rows);

  std::int64_t used_bytes();

 private:
  std::string directory_;
  Database database_;
  Contents contents_;
};

/// The facts, by name.
/// `history.size`, in bytes.
inline constexpr char kSizeFact[] = "size";
/// The paths of the covered trees, each followed by a NUL. The first is the project.
inline constexpr char kTreesFact[] = "trees";
/// Whether the keeper guards git's control files.
inline constexpr char kGuardsGitFact[] = "guards git";

/// Whether a covered path lies in git's own directory.
bool is_in_git(const std::string& path, const std::string& project);
/// Whether it may be one of git's refs, or a directory of them.
bool is_ref(const std::string& path, const std::string& project);

/// A list of paths as a fact holds it.
std::string pack_paths(const std::vector<std::string>& paths);
std::vector<std::string> unpack_paths(std::string_view packed);

}  // namespace agentuser::owner::history
