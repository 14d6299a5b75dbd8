// One request in progress: who is told of it, and the rules that it began under.
#pragma once

#include "lib/base/fd.h"
#include "lib/protocol/bridge.h"

namespace agentuser::owner::bridge {

BridgeConfig read_bridge_config();

class Caller {
 public:
  Caller(Fd connection, uid_t agent) : connection_(std::move(connection)), agent_(agent) {}

  [[nodiscard]] int connection() const { return connection_.get(); }
  /// A caller that has gone, or does not read, misses the reply and holds nothing up.
  void reply(BridgeReply kind, const std::string& text = {}, int descriptor = -1) const;
  /// Gives the caller one end of a new stream, and returns the other. The bridge takes no
  /// descriptor from the agent, so it never reads or writes a file of the agent's choice.
  [[nodiscard]] Fd open_stream() const;
  /// Adds to the agent's log. `outcome` is "done" or "refused".
  void log(const std::string& outcome, const std::string& message) const;

 private:
  Fd connection_;
  uid_t agent_;
};

}  // namespace agentuser::owner::bridge
