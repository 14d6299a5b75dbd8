// `undo` and `redo`. Each stores its whole plan, and every version that it will replace, before it
// changes the project. So it can be finished after a crash, and reversed afterwards.
#pragma once

#include "owner/history/plan.h"

namespace agentuser::owner::history {

struct UndoRequest {
  bool is_redo = false;
  /// Takes back every step after this one. Without it, only the last step that fits goes.
  std::optional<std::int64_t> to;
  /// Absolute. Each stands for what is below it too, and none for everything.
  std::vector<std::string> paths;
  bool force = false;
  bool dry_run = false;
};

/// Where a ref pointed, and where it goes: a short id, a branch's name, or "" for nowhere.
struct RefMove {
  std::string from;
  std::string to;
};

struct UndoResult {
  bool is_redo = false;
  /// It finished a command that had been interrupted, and did nothing else.
  bool was_resumed = false;
  /// In ascending order. Empty if there was nothing to do.
  std::vector<std::int64_t> steps;
  Plan plan;
  /// The cause, for some of the moves that failed.
  std::map<std::string, std::string> failures;
  /// For HEAD and the refs among the plan's paths.
  std::map<std::string, RefMove> refs;
};

/// Opens the trees that the store covers, through no symlink.
tree::Trees open_covered_trees(Store& store);

/// No process of the agent's may run meanwhile. Returns nothing, and has changed nothing, if
/// `may_ask_for_hand_back` and the agent's files have to be given to the owner first.
std::optional<UndoResult> undo(const std::string& store_directory, const UndoRequest& request,
                               bool may_ask_for_hand_back);

}  // namespace agentuser::owner::history
