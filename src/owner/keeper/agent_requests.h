// Receives the requests of lib/protocol/file_request.h. The agent can stall whoever reads from it,
// for instance by sending a descriptor that takes long to close, so a thread of its own does that,
// and the guard gets whole requests one at a time.
#pragma once

#include <ctime>

#include "lib/base/fd.h"
#include "lib/protocol/file_request.h"

namespace agentuser::owner::keeper {

struct AgentRequest {
  FileAction action = FileAction::kCatchUp;
  mode_t mode = 0;
  std::uint64_t inode = 0;
  std::array<timespec, 2> times{};
  /// Absolute and normal.
  std::string path;
  std::string contents;
};

/// Empty if the packet is malformed.
std::optional<AgentRequest> parse_agent_request(std::string_view packet);

class AgentRequests {
 public:
  /// Past this, the reply is EAGAIN until the second is over.
  static constexpr unsigned kMostInSecond = 5000;

  explicit AgentRequests(Fd listener);

  /// Readable when a request waits.
  [[nodiscard]] int descriptor() const { return thread_.get(); }
  /// Each request that this returns needs a reply(), which any thread may give.
  std::optional<AgentRequest> take();
  void reply(int error) const;

 private:
  Fd thread_;
};

}  // namespace agentuser::owner::keeper
