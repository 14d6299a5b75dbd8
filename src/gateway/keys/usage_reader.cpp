#include "gateway/keys/usage_reader.h"

#include <nlohmann/json.hpp>

#include "gateway/bounds.h"

namespace agentuser::gateway::keys {
namespace {

/// The providers' own rule of thumb.
std::uint64_t tokens_in(std::uint64_t bytes) { return (bytes + 3) / 4; }

const Json& member(const Json& object, const char* key) {
  static const Json kNothing;
  const auto found = object.find(key);
  return found == object.end() ? kNothing : *found;
}

std::uint64_t sum_of(const Json& usage, std::initializer_list<const char*> keys) {
  // No model takes this many, and no sum of such counts overflows.
  constexpr std::uint64_t kMost = 1'000'000'000;
  std::uint64_t sum = 0;
  for (const char* key : keys) {
    if (const Json& count = member(usage, key); count.is_number_unsigned())
      sum += std::min(count.get<std::uint64_t>(), kMost);
  }
  return sum;
}

/// Anthropic lists cached input apart, and Google lists thinking apart. OpenAI includes both. A
/// proxy may give the same count under two providers' names.
Tokens tokens_of(const Json& usage) {
  return {std::max({sum_of(usage, {"input_tokens", "cache_creation_input_tokens",
                                   "cache_read_input_tokens"}),
                    sum_of(usage, {"prompt_tokens"}),
                    sum_of(usage, {"promptTokenCount", "toolUsePromptTokenCount"})}),
          std::max({sum_of(usage, {"output_tokens"}), sum_of(usage, {"completion_tokens"}),
                    sum_of(usage, {"candidatesTokenCount", "thoughtsTokenCount"})})};
}

/// The size of what the model wrote. It does not recurse, since the model chooses the depth.
std::uint64_t written_bytes(const Json& event) {
  std::vector<const Json*> left;
  for (const char* key : {"delta", "content", "output", "choices", "candidates"})
    left.push_back(&member(event, key));
  std::uint64_t bytes = 0;
  while (!left.empty()) {
    const Json& value = *left.back();
    left.pop_back();
    if (value.is_string()) bytes += value.get_ref<const std::string&>().size();
    if (!value.is_structured()) continue;
    for (const auto& item : value.items()) {
      const std::string& key = item.key();
      if (key != "type" && key != "role" && !key.ends_with("ignature"))
        left.push_back(&item.value());
    }
  }
  return bytes;
}

}  // namespace

void UsageReader::read(std::string_view body) {
  while (!body.empty()) {
    const std::size_t end = is_event_stream_ ? body.find('\n') : body.npos;
    const std::string_view part = body.substr(0, end);
    held_bytes_ += part.size();
    if (held_bytes_ <= kMaxUsageBytes) held_ += part;
    if (end == body.npos) return;
    take_held();
    body.remove_prefix(end + 1);
  }
}

void UsageReader::finish() { take_held(); }

void UsageReader::take_held() {
  constexpr std::string_view kData = "data:";
  const std::string held = std::exchange(held_, {});
  const std::uint64_t bytes = std::exchange(held_bytes_, 0);
  if (is_event_stream_ && !held.starts_with(kData) && bytes == held.size()) return;
  const std::string_view text =
      std::string_view(held).substr(held.starts_with(kData) ? kData.size() : 0);
  if (text.starts_with(" [DONE]")) return;
  const Json value = bytes == held.size() ? Json::parse(text, nullptr, false) : Json();
  // Gemini streams an array, unless it is asked for events.
  if (value.is_array()) {
    for (const Json& event : value) take(event);
  } else if (value.is_object()) {
    take(value);
  } else {
    estimated_output_ += tokens_in(bytes);
  }
}

// Only these fixed places are read, so nothing that a model writes can pass for a count.
void UsageReader::take(const Json& event) {
  const auto note = [this](const Json& usage, bool is_last) {
    const Tokens tokens = tokens_of(usage);
    // Each report covers the whole response so far.
    reported_ = {std::max(reported_.input, tokens.input),
                 std::max(reported_.output, tokens.output)};
    is_final_ = is_final_ || (is_last && tokens != Tokens());
  };
  const Json& candidates = member(event, "candidates");
  note(member(event, "usage"), true);
  note(member(member(event, "response"), "usage"), true);
  note(member(member(event, "message"), "usage"), false);
  note(member(event, "usageMetadata"),
       std::ranges::all_of(candidates,
                           [](const Json& one) { return one.contains("finishReason"); }) &&
           (!candidates.empty() || !is_event_stream_));
  estimated_output_ += tokens_in(written_bytes(event));
}

Tokens UsageReader::settled(std::uint64_t request_bytes) const {
  if (is_final_) return reported_;
  return {reported_.input != 0 ? reported_.input : tokens_in(request_bytes),
          std::max(reported_.output, estimated_output_)};
}

}  // namespace agentuser::gateway::keys
