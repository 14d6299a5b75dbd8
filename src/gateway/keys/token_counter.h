// Follows the responses on one connection to a provider, and counts the tokens of those that answer
// a model request. It only looks: no byte waits for it.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "gateway/keys/usage_reader.h"

namespace agentuser::gateway::keys {

class TokenCounter {
 public:
  /// `spend` is given each further amount as soon as it is known.
  explicit TokenCounter(std::function<void(Tokens)> spend);
  TokenCounter(const TokenCounter&) = delete;
  TokenCounter& operator=(const TokenCounter&) = delete;
  ~TokenCounter();

  void expect(const std::string& method, bool is_model_request);
  /// These belong to the body of the last request.
  void add_request_bytes(std::size_t bytes);
  /// Until then no request has left, and so none counts.
  void note_connected() { is_connected_ = true; }
  /// Takes the provider's next bytes.
  void read(std::string_view bytes);
  /// Counts the requests that are cut short.
  void finish();

  [[nodiscard]] std::size_t unanswered() const { return requests_.size(); }

 private:
  class Response;
  struct Request {
    bool is_head = false;
    bool is_model_request = false;
    std::uint64_t bytes = 0;
    Tokens spent;
  };

  void spend_up_to(Request& request, Tokens total);
  void settle_first();

  std::function<void(Tokens)> spend_;
  std::deque<Request> requests_;
  std::unique_ptr<Response> response_;
  std::string unparsed_;
  bool is_connected_ = false;
  /// Where responses begin and end is no longer known.
  bool is_lost_ = false;
};

}  // namespace agentuser::gateway::keys
