// The directory in which the changes of an agent in `review` are kept, and the job that opens it.
#pragma once

#include "lib/protocol/keeper.h"

namespace agentuser::inline protocol {

/// overlayfs's two directories, and the one that dates the changes.
inline constexpr char kUpperName[] = "upper";
inline constexpr char kWorkName[] = "work";
inline constexpr char kMarksName[] = "marks";
/// Named for the version of its format.
inline constexpr char kMarksFile[] = "marks/1";
/// It exists from the first write of an `apply` until the agent's copies have gone.
inline constexpr char kApplyingFile[] = "marks/applying";
/// Its time is that of the last start, until the changes made since have been dated.
inline constexpr char kStartName[] = "started";

enum class ReviewTask {
  /// Returns the number of changes that are worth keeping.
  kCount,
  /// Ends an interrupted `apply`, dates the changes that have no mark yet, and pins git's HEAD.
  kMark,
  /// These two send the request and the changes to the owner's command. kWrite adds the lock.
  kRead,
  kWrite,
};

/// The job's descriptors, besides the mount that root makes.
inline constexpr int kReviewCallersSocket = 3;
inline constexpr int kReviewLock = 4;

struct ReviewJob {
  ReviewTask task = ReviewTask::kCount;
  std::string directory;
  KeeperConfig config;
  StoredKeeperState stored;
  /// Set by root: `directory`, showing the agent's files as the owner's.
  int mount = -1;
  ConfigFiles local_presets;

  AGENTUSER_FIELDS(task, directory, config, stored, mount, local_presets)
};

}  // namespace agentuser::inline protocol
