// One request to the bridge, from inside the sandbox.
#pragma once

#include <stdexcept>

#include "lib/base/fd.h"

namespace agentuser::inside::bridge_client {

/// The bridge's own words, which are ready to print and may have several lines.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Each wait prints the bridge's notes, and throws Refusal if it refuses.
class BridgeCall {
 public:
  explicit BridgeCall(const std::string& request);

  Fd await_descriptor();
  void await_end();

 private:
  /// Empty at the end.
  Fd await_next();

  Fd bridge_;
};

/// Copies until `from` ends or `to` is closed.
void copy_stream(int from, int to);

}  // namespace agentuser::inside::bridge_client
