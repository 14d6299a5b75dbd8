// Small operations on text, and the escapes that keep other people's text harmless.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace agentuser::inline base {

/// Keeps empty pieces: "a,,b" has three.
std::vector<std::string> split(std::string_view text, char separator);
/// The pieces between runs of white space.
std::vector<std::string> words(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string_view trim(std::string_view text);
/// ASCII only.
std::string to_lower(std::string_view text);

/// Empty unless all of `text` is one decimal number that fits.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Writes control characters, direction overrides and invalid UTF-8 as \xNN, so that the result is
/// one line that a terminal or a log shows as it is.
std::string printable(std::string_view text);
bool is_printable(std::string_view text);
/// One word for a POSIX shell, quoted only if it has to be.
std::string shell_quote(std::string_view word);
std::size_t edit_distance(std::string_view from, std::string_view to);
/// The candidate that is fewest edits away; empty if there are none.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);
/// Carries any bytes, such as a file name, through JSON: the result is printable ASCII.
std::string percent_encode(std::string_view bytes);
std::string percent_decode(std::string_view text);

}  // namespace agentuser::inline base
