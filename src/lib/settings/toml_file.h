// TOML as people save it, read within limits. This is the only user of toml++.
#pragma once

#include "lib/protocol/config_files.h"

namespace agentuser::settings {

inline constexpr std::size_t kMaxTomlBytes = kMaxConfigFileBytes;
inline constexpr std::size_t kMaxTomlDepth = 16;

struct TomlFile {
  std::string name;
  /// An object. Dates and times become strings.
  Json root;
  /// The line of every key and list item, by JSON pointer: "/network/allow/0".
  std::map<std::string, unsigned> lines;

  /// "NAME:LINE" for that value or the nearest one around it, to start an error with.
  [[nodiscard]] std::string where(std::string pointer) const;
};

/// Takes a byte order mark and any line ending. Throws Error (kInvalid) with the file and line, and
/// names the usual causes: UTF-16, typographic quotes, a value without quotes.
TomlFile parse_toml(std::string_view text, const std::string& file_name);

}  // namespace agentuser::settings
