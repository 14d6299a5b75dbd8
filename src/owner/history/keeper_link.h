// How the owner's commands reach a running keeper: by a socket in the store's directory, which only
// the owner can enter. A request is one byte, and the reply is a RecordingReply.
#pragma once

#include "lib/base/fields.h"
#include "lib/protocol/codec.h"

namespace agentuser::owner::history {

enum class KeeperRequest : char {
  /// Records every change so far.
  kRecord = 'r',
  /// Also ends the step.
  kEndStep = 'e',
  /// Also judges, covers and shares the changed files.
  kSettle = 's',
  /// As kSettle. Until the next of those, the refs that the owner writes vouch for no commit.
  kBeginUndo = 'u',
};

struct RecordingReply {
  /// The step that has just ended, or 0.
  std::int64_t step = 0;
  /// Why nothing is being recorded.
  std::optional<std::string> stopped;
  /// When this keeper last logged a change of the agent's.
  Time last_change;

  AGENTUSER_FIELDS(step, stopped, last_change)
};

/// The keeper sends this from time to time while it works on a request.
inline constexpr std::string_view kStillRecording = "h";

Fd listen_for_commands(const std::string& store_directory);
void stop_listening(const std::string& store_directory);

/// Empty if no keeper records this project. If `is_running`, it waits for one that is restarting.
std::optional<RecordingReply> ask_keeper(const std::string& store_directory, KeeperRequest request,
                                         bool is_running);

}  // namespace agentuser::owner::history
