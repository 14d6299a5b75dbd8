// What the requests to a key's loopback port become on their way to the provider.
#pragma once

#include <functional>

#include "gateway/http_request.h"
#include "lib/protocol/gateway.h"

namespace agentuser::gateway::keys {

/// Adds the key to each request of one connection.
///
/// If the provider found the end of a body elsewhere than we do, it could take the next head, key
/// and all, for part of a prompt. So another request may follow only one whose end is beyond doubt,
/// and whose body could not pass for a head: a GET with no body, or a POST of a JSON object with a
/// plain length, which is put on one line. Any other is the connection's last.
class KeyAdder {
 public:
  /// Gives the key as it is now, or nothing if it may no longer be sent on this connection.
  using KeySource = std::function<std::optional<GatewayKey>()>;

  /// With `checks_host`, a request for another host than the provider is refused. Otherwise it
  /// goes to the provider all the same, since the client can only have named the loopback.
  KeyAdder(KeySource key, bool checks_host) : key_(std::move(key)), checks_host_(checks_host) {}

  /// Takes the client's next bytes, and returns those to send.
  std::string pass(std::string_view bytes);
  /// Whether a request was refused. Nothing passes after that.
  [[nodiscard]] bool has_refused() const { return state_ == State::kRefused; }

 private:
  enum class State { kOpen, kLastRequest, kRefused };

  /// These two take a part off `bytes`, and return what to send for it.
  std::string pass_head(std::string_view& bytes);
  std::string pass_body(std::string_view& bytes);
  std::optional<RequestHead> admit(std::string_view text);
  std::string release_head();

  KeySource key_;
  bool checks_host_;
  State state_ = State::kOpen;
  std::string head_;
  std::uint64_t body_left_ = 0;
  /// A head waits here until its body's first byte shows whether another request may follow.
  std::optional<RequestHead> admitted_;
};

/// A whole response from the gateway itself, with the JSON error that providers' clients display.
std::string error_response(const std::string& status, const std::string& cause);

}  // namespace agentuser::gateway::keys
