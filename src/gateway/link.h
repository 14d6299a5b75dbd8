// Two TCP connections joined end to end.
#pragma once

#include "gateway/flood_filter.h"
#include "gateway/loop.h"

namespace agentuser::gateway {

/// Unless both directions come to their end, both sockets are reset, even if the gateway is killed:
/// a transfer that was cut short never looks complete.
class Link {
 public:
  enum class Direction { kToServer, kToClient };

  explicit Link(Socket client);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link();

  Socket& client() { return client_; }
  Socket& server() { return server_; }
  Executor executor() { return client_.get_executor(); }
  Traffic& traffic() { return traffic_; }

  /// Throws if the link was reset meanwhile.
  void attach(Socket server);
  /// What the client sends next; empty at its end. No buffer is held while it waits.
  Task<std::string> read_client();
  /// False if the server no longer takes anything.
  Task<bool> write_server(std::string_view bytes);
  /// Moves bytes inside the kernel until that direction ends.
  Task<> pump(Direction direction);
  /// Passes on the end of one direction.
  void end(Direction direction);
  void reset();

 private:
  void reset_when_idle(Clock::duration timeout);

  Socket client_;
  Socket server_;
  Traffic traffic_;
  int ended_directions_ = 0;
  std::optional<Deadline> idle_;
};

/// Pumps one direction in a task of its own, which keeps the link alive.
void spawn_pump(const std::shared_ptr<Link>& link, Link::Direction direction);

}  // namespace agentuser::gateway
