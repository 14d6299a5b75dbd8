// Calls to the daemon as a person at a terminal needs them: with progress, and a password prompt.
#pragma once

#include "lib/bus/manager_client.h"

namespace agentuser::cli {

class DaemonLink {
 public:
  /// Asks for a password on the terminal if polkit wants one and has nobody to ask through.
  Json call(const std::string& method, const std::string& name, const Json& options);
  /// The same, for a call that may walk a tree.
  Json call_with_progress(const std::string& method, const std::string& name, const Json& options);
  /// Starts no password prompt.
  Json call_quietly(const std::string& method, const std::string& name, const Json& options);
  /// For a method that returns a socket.
  Fd open(const std::string& method, const std::string& name, const Json& options);
  Fd run(const std::string& name);

 private:
  bus::ManagerClient client_;
};

}  // namespace agentuser::cli
