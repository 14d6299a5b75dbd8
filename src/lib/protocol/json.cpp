#include "lib/protocol/json.h"

#include <nlohmann/json.hpp>

#include "lib/base/error.h"

namespace agentuser::inline protocol {
namespace {

/// The parser does not recurse, but copying and printing a value do.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (letter == '\\') ++i;
    } else if (letter == '[' || letter == '{') {
      if (++depth > kMaxJsonDepth) return true;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what, std::size_t limit) {
  const auto refuse = [&](const std::string& why) {
    return Error(std::string(what) + " " + why, {}, ErrorKind::kInvalid);
  };
  if (text.size() > limit)
    throw refuse("is larger than the limit of " + std::to_string(limit) + " bytes");
  if (nests_too_deeply(text))
    throw refuse("nests deeper than " + std::to_string(kMaxJsonDepth) + " levels");
  Json value = Json::parse(text, nullptr, false);
  if (value.is_discarded()) throw refuse("is not valid JSON");
  return value;
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace agentuser::inline protocol
