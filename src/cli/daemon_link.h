// Calls the daemon for a person at a terminal, with a progress line and a password prompt.
#pragma once

#include "lib/bus/manager_client.h"

namespace agentuser::cli {

/// Throws Error if the daemon's JSON does not have the shape of `Reply`.
template <typename Reply>
Reply decode_reply(const Json& json) {
  return decode_json<Reply>(json, Strings::kPlain);
}

/// `Reply` is the method's struct from lib/protocol. Leave it out to get the JSON as it came, with
/// the keys that the struct lacks, which is what `--json` prints.
class DaemonLink {
 public:
  /// Asks for a password on the terminal if polkit wants one and has no authentication agent.
  template <typename Reply = Json>
  Reply call(const std::string& method, const std::string& name, const Json& options) {
    return decode_reply<Reply>(send_with_prompt(method, name, options));
  }
  /// Works like `call`, and shows progress. Use it for a method that may walk a tree.
  template <typename Reply = Json>
  Reply call_with_progress(const std::string& method, const std::string& name,
                           const Json& options) {
    return decode_reply<Reply>(send_with_progress(method, name, options));
  }
  /// Fails where `call` would ask for a password.
  template <typename Reply = Json>
  Reply call_without_prompt(const std::string& method, const std::string& name,
                            const Json& options) {
    return decode_reply<Reply>(send(method, name, options));
  }
  /// Calls a method that returns a socket.
  Fd open(const std::string& method, const std::string& name, const Json& options);
  /// Returns a socket to a new session in the agent's sandbox.
  Fd run(const std::string& name);
  /// Call it before a long wait, so that many waiting commands cannot keep `stop` off the bus.
  void disconnect() { client_.disconnect(); }

 private:
  Json send(const std::string& method, const std::string& name, const Json& options);
  Json send_with_prompt(const std::string& method, const std::string& name, const Json& options);
  Json send_with_progress(const std::string& method, const std::string& name, const Json& options);

  bus::ManagerClient client_;
};

}  // namespace agentuser::cli
