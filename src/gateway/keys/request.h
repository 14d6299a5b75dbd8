// What the requests to a key's loopback port become on their way to the provider.
#pragma once

#include <functional>

#include "gateway/http_request.h"
#include "gateway/keys/token_counter.h"
#include "lib/protocol/gateway.h"

namespace agentuser::gateway::keys {

struct Budget {
  bool is_used_up = false;
  std::string refusal;
};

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
  /// Gives the state of the agent's token budget, if it has one.
  using BudgetSource = std::function<std::optional<Budget>()>;

  /// With `checks_host`, a request for another host than the provider is refused. Otherwise it
  /// goes to the provider all the same, since the client can only have named the loopback.
  KeyAdder(
      KeySource key, bool checks_host,
      std::shared_ptr<TokenCounter> counter = std::make_shared<TokenCounter>([](Tokens) {}),
      BudgetSource budget = [] { return std::nullopt; })
      : key_(std::move(key)),
        checks_host_(checks_host),
        counter_(std::move(counter)),
        budget_(std::move(budget)) {}

  /// Takes the client's next bytes, and returns those to send.
  std::string pass(std::string_view bytes);
  /// Whether a request was refused. Nothing passes after that.
  [[nodiscard]] bool has_refused() const { return state_ == State::kRefused; }
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  [[nodiscard]] const std::string& refusal_status() const { return refusal_status_; }
  /// The answer to a refused request, unless the provider still owes an earlier one.
  [[nodiscard]] std::string last_response() const;
  /// It has been told of each request.
  [[nodiscard]] const std::shared_ptr<TokenCounter>& counter() const { return counter_; }

 private:
  enum class State { kOpen, kLastRequest, kRefused };

  /// These two take a part off `bytes`, and return what to send for it.
  std::string pass_head(std::string_view& bytes);
  std::string pass_body(std::string_view& bytes);
  std::optional<RequestHead> admit(std::string_view text);
  /// Empty if the key may be used for this request now.
  [[nodiscard]] std::string objection_to(const RequestHead& head, const KeyPaths& paths,
                                         bool is_for_model) const;
  std::string release_head();

  KeySource key_;
  bool checks_host_;
  std::shared_ptr<TokenCounter> counter_;
  BudgetSource budget_;
  std::string refusal_ = "a key is added only to a well-formed request for a path of this host";
  std::string refusal_status_ = "400 Bad Request";
  /// The present request is JSON, and not the upload of a file.
  bool is_prompt_ = false;
  State state_ = State::kOpen;
  std::string head_;
  std::uint64_t body_left_ = 0;
  /// A head waits here until its body's first byte shows whether another request may follow.
  std::optional<RequestHead> admitted_;
};

/// A whole response from the gateway itself, with the JSON error that providers' clients display.
std::string error_response(const std::string& status, const std::string& cause);

}  // namespace agentuser::gateway::keys
