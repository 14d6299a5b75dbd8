// Decides what an undo or a redo does at each path, and changes nothing in the project.
#pragma once

#include "lib/tree/trees.h"
#include "owner/history/store.h"

namespace agentuser::owner::history {

/// Why a path is left alone. Stored by number: add new ones at the end.
enum class Hold {
  kNone,
  /// The owner's change overlaps the agent's.
  kConflict,
  /// It cannot be told that the change was the agent's alone.
  kDoubtful,
  /// The earlier contents were never stored.
  kNotStored,
  /// The present contents cannot be stored, so replacing them could not be reversed.
  kIrreversible,
  /// The contents may be the agent's, and would run a program on the owner's side.
  kProtected,
  /// git ignores it, and the history leaves it out.
  kLeftOut,
  /// It cannot be read or written, or its copy is damaged.
  kFailed,
  /// The agent moved it here from a directory that git ignores, and it is the only copy.
  kMoved,
  /// A program of the agent's keeps adding to it.
  kLog,
};
inline constexpr Hold kLastHold = Hold::kLog;

struct Move {
  Version from;
  Version to;
  Hold hold = Hold::kNone;

  [[nodiscard]] bool acts() const { return hold == Hold::kNone && !are_same(from, to); }
  /// What is at the path afterwards.
  [[nodiscard]] const Version& result() const { return hold == Hold::kNone ? to : from; }
};

/// By absolute path, so that a directory comes before what is in it.
using Plan = std::map<std::string, Move>;

/// What is at the path now. A file that can be stored is. Throws SystemError if it cannot be seen.
Version observe_path(Store& store, const tree::Trees& trees, const std::string& path);

/// Plans to take back `changes`, of which the newest comes first. With `force`, the owner's later
/// changes to those paths go too.
Plan make_plan(Store& store, const tree::Trees& trees, const std::vector<Change>& changes,
               bool force);

}  // namespace agentuser::owner::history
