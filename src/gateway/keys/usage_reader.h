// Finds the tokens that one model response reports, in the formats of Anthropic, OpenAI and Google.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/protocol/json.h"

namespace agentuser::gateway::keys {

struct Tokens {
  std::uint64_t input = 0;
  std::uint64_t output = 0;

  bool operator==(const Tokens&) const = default;
};

class UsageReader {
 public:
  /// Otherwise the body is one JSON value.
  explicit UsageReader(bool is_event_stream) : is_event_stream_(is_event_stream) {}

  void read(std::string_view body);
  /// For the end of the body, wherever that came.
  void finish();

  /// What the provider has reported so far.
  [[nodiscard]] Tokens reported() const { return reported_; }
  /// The provider's final figures. Without those, it estimates what is missing from the size of the
  /// request and of the text that came.
  [[nodiscard]] Tokens settled(std::uint64_t request_bytes) const;

 private:
  void take_held();
  void take(const Json& event);

  bool is_event_stream_;
  /// The present line of a stream, or the whole of another body, and how long that really is.
  std::string held_;
  std::uint64_t held_bytes_ = 0;
  Tokens reported_;
  bool is_final_ = false;
  std::uint64_t estimated_output_ = 0;
};

}  // namespace agentuser::gateway::keys
