// JSON with limits. Only the declaration of the type is here; include <nlohmann/json.hpp> to use
// it.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace agentuser::inline protocol {

using Json = nlohmann::json;

inline constexpr int kMaxJsonDepth = 32;

/// Throws, naming `what`, if the text is malformed, too deep or longer than `limit`.
Json parse_json(std::string_view text, std::string_view what, std::size_t limit = 1U << 20U);
/// ASCII only, so no terminal or bus can misread it. Invalid UTF-8 becomes U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

}  // namespace agentuser::inline protocol
