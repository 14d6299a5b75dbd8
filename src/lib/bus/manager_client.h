// Calls the daemon's D-Bus methods, and waits for each reply on the calling thread.
#pragma once

#include <memory>

#include "lib/protocol/job.h"

namespace agentuser::bus {

/// Every failure is an Error. Its kind is kNeedsPassword when polkit would allow the call after a
/// password, but the caller has no authentication agent to ask for one.
class ManagerClient {
 public:
  ManagerClient();
  ManagerClient(const ManagerClient&) = delete;
  ManagerClient& operator=(const ManagerClient&) = delete;
  ~ManagerClient();

  /// Waits for as long as the call takes.
  Json call(const std::string& method, const std::string& name, const Json& options,
            const ProgressSink& on_progress = {});
  /// Calls a method that returns a socket.
  Fd open(const std::string& method, const std::string& name, const Json& options);
  /// Returns a socket to a new session in the agent's sandbox.
  Fd run(const std::string& name);
  /// The bus gives one user few connections. The next call makes a new one.
  void disconnect();

 private:
  struct Connection;
  Connection& connection();

  std::unique_ptr<Connection> connection_;
};

}  // namespace agentuser::bus
