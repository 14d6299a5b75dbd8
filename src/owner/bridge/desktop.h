// The two things that an agent can ask of its owner's desktop.
#pragma once

#include <mutex>

#include "owner/bridge/caller.h"
#include "owner/bridge/request.h"

namespace agentuser::owner::bridge {

void open_address(const Caller& caller, const BridgeConfig& config, const Request& request);

/// Any number of threads may use it.
class ClipboardReader {
 public:
  /// The owner has just pressed Ctrl-V in this process, an `agentuser run`.
  void note_paste(pid_t process);
  void send_image(const Caller& caller, const BridgeConfig& config);

 private:
  std::mutex mutex_;
  pid_t pasted_in_ = 0;
  std::chrono::steady_clock::time_point paste_ends_;
};

}  // namespace agentuser::owner::bridge
