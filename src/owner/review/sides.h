// The two trees that a review compares, and reading an entry of either.
#pragma once

#include "lib/protocol/review.h"
#include "owner/review/change.h"
#include "owner/settings/setting_rules.h"

namespace agentuser::owner::review {

inline constexpr char kOpaqueAttribute[] = "user.overlay.opaque";
inline constexpr std::size_t kMaxReviewDepth = 256;

struct ReviewRules {
  GitMode git = GitMode::kGuarded;
  /// The owner's `protect` patterns.
  std::vector<std::string> patterns;
  /// Hidden and protected paths that exist, from the top of the project.
  std::vector<std::string> paths;
  std::optional<settings::SettingRules> settings;
};

struct ReviewSides {
  std::string project_path;
  Fd project;
  /// The changes directory, showing the agent's files as the owner's, and `upper` in it.
  Fd changes;
  Fd upper;
  ReviewRules rules;
  /// Keeps the sandbox from starting.
  Fd lock;
  std::string owners_home;
};

/// Call it as the owner.
ReviewSides open_sides(const ReviewJob& job, Fd changes);

/// Whether the agent has an entry of its own at this path from the top of the project.
bool agent_has(const ReviewSides& sides, const std::string& path);

/// The entry counts as absent if `directory` is not open.
EntryState entry_state(const Fd& directory, const std::string& name);
/// overlayfs's record of a deletion.
bool is_whiteout(const Fd& directory, const std::string& name);
/// Whether a directory of the agent's replaced the owner's, and so shows nothing of it.
bool is_opaque(const Fd& directory);
/// Empty if it is not a directory that can be read and searched, on the same mount.
Fd open_subdirectory(const Fd& directory, const std::string& name);
/// Sorted. None if `directory` is not open.
std::vector<std::string> names_in(const Fd& directory);
/// Empty unless it is a readable regular file.
Fd open_regular(const Fd& directory, const std::string& relative);
std::string link_target(const Fd& directory, const std::string& name);
/// The directory that holds `relative`; throws if there is none.
Fd open_parent(const Fd& top, const std::string& relative);
/// Whether the two hold the same bytes or target. They are of one type. Empty if one cannot be
/// read.
std::optional<bool> same_contents(const Fd& one, const Fd& other, const std::string& name,
                                  EntryType type);

/// Whether `relative` is one of `paths` or lies below one.
bool is_under_any(const std::string& relative, const std::vector<std::string>& paths);

/// Gives the owner write access to a directory of theirs for as long as it lives.
class Writable {
 public:
  explicit Writable(const Fd& directory);
  Writable(const Writable&) = delete;
  Writable& operator=(const Writable&) = delete;
  ~Writable();

 private:
  int directory_;
  std::optional<mode_t> mode_;
};

}  // namespace agentuser::owner::review
