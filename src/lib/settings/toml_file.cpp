#include "lib/settings/toml_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

#include "lib/base/formatting.h"
#include "lib/settings/quantities.h"
#include "lib/settings/schema.h"

namespace agentuser::settings {
namespace {

constexpr std::size_t kMaxTomlValues = 20'000;
constexpr std::size_t kMaxPointerBytes = 1024;

std::string with_unix_lines(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string clean;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n") continue;
    clean += text[i] == '\r' ? '\n' : text[i];
  }
  return clean;
}

/// Where the string that opens at `start` ends.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const std::string_view mark =
      std::string_view(triple).substr(0, text.substr(start, 3) == triple ? 3 : 1);
  std::size_t at = start + mark.size();
  while (at < text.size() && !text.substr(at).starts_with(mark)) {
    at += quote == '"' && text[at] == '\\' ? 2U : 1U;
  }
  // A string of several lines may end in quotes of its own.
  return mark.size() == 3 ? text.find_first_not_of(quote, at) : at + 1;
}

/// toml++ recurses once for each part of a dotted key, without a limit, so this has to come first.
void check_toml_depth(std::string_view text, const std::string& file_name) {
  std::size_t brackets = 0;
  std::size_t dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char letter = text[at];
    if (letter == '[' || letter == '{') ++brackets;
    if ((letter == ']' || letter == '}') && brackets > 0) --brackets;
    if (letter == '.') ++dots;
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (brackets + dots > kMaxTomlDepth) {
      throw invalid_input(fmt::format("{}:{}: nests deeper than the limit of {} levels", file_name,
                                      1 + std::ranges::count(text.substr(0, at), '\n'),
                                      kMaxTomlDepth));
    }
    if (letter == '"' || letter == '\'') {
      at = end_of_string(text, at);
    } else {
      at = letter == '#' ? text.find('\n', at) : at + 1;
    }
  }
}

/// Names the usual cause of a syntax error on this line.
Error syntax_error(const std::string& where, std::string_view line, std::string_view description) {
  const auto explain = [&](std::string_view cause, const char* next_step) {
    return invalid_input(fmt::format("{}: {}", where, cause), next_step);
  };
  const std::string_view code = line.substr(0, line.find('#'));
  const auto has = [&](std::string_view part) { return code.find(part) != std::string::npos; };
  if (to_lower(description).find("utf-8") != std::string::npos) {
    return explain("the file is not UTF-8", "save it as UTF-8");
  }
  if (std::ranges::any_of(std::array{"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"}, has)) {
    return explain("this line has typographic quotes", "replace them with plain ones: \"");
  }
  if (std::ranges::any_of(std::array{"\u00a0", "\u202f", "\u200b", "\ufeff"}, has)) {
    return explain("this line has a no-break or invisible space", "replace it with a plain space");
  }
  const std::string cause = "not valid TOML: " + printable(description.substr(0, 200));
  if (description.find("redefine") != std::string::npos) {
    return explain(cause, "give each key and each [section] once");
  }
  if (!has("=") && (has(":") || has("{"))) return explain(cause, "write key = value");
  if (has("=") && !has("\"") && !has("'")) {
    return explain(cause,
                   R"(put text in quotes, as in memory = "8G"; true and false are lower case)");
  }
  if (has("\\")) return explain(cause, "put text that has a backslash in 'single quotes'");
  return explain(cause, "correct that line");
}

// NOLINTNEXTLINE(misc-no-recursion): check_toml_depth() has bounded the depth.
Json convert_node(const toml::node& node, const std::string& pointer, TomlFile& file) {
  if (!pointer.empty()) file.lines[pointer] = node.source().begin.line;
  if (file.lines.size() > kMaxTomlValues) {
    throw invalid_input(
        fmt::format("{} has more than the limit of {} values", file.name, kMaxTomlValues));
  }
  if (pointer.size() > kMaxPointerBytes) {
    throw invalid_input(fmt::format("{}: a key is longer than the limit of {} bytes",
                                    file.where(pointer), kMaxPointerBytes));
  }
  if (const auto* table = node.as_table()) {
    Json object = Json::object();
    for (const auto& [key, value] : *table) {
      object[std::string(key.str())] = convert_node(value, child_pointer(pointer, key.str()), file);
    }
    return object;
  }
  if (const auto* array = node.as_array()) {
    Json list = Json::array();
    for (const toml::node& item : *array) {
      list.push_back(convert_node(item, fmt::format("{}/{}", pointer, list.size()), file));
    }
    return list;
  }
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* real = node.as_floating_point()) return real->get();
  if (const auto* boolean = node.as_boolean()) return boolean->get();
  std::ostringstream moment;
  if (const auto* date = node.as_date()) moment << date->get();
  if (const auto* time = node.as_time()) moment << time->get();
  if (const auto* both = node.as_date_time()) moment << both->get();
  return moment.str();
}

}  // namespace

std::string TomlFile::where(std::string pointer) const {
  for (; pointer.starts_with('/'); pointer.erase(pointer.rfind('/'))) {
    const auto line = lines.find(pointer);
    if (line != lines.end()) return fmt::format("{}:{}", name, line->second);
  }
  return name;
}

TomlFile parse_toml(std::string_view text, const std::string& file_name) {
  if (text.size() > kMaxTomlBytes) {
    throw invalid_input(
        fmt::format("{} is larger than the limit of {}", file_name, format_bytes(kMaxTomlBytes)));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw invalid_input(file_name + " is saved as UTF-16", "save it as UTF-8");
  }
  if (text.find('\0') != std::string_view::npos) {
    throw invalid_input(file_name + " has NUL bytes: it is UTF-16, or not text",
                        "save it as UTF-8");
  }
  const std::string clean = with_unix_lines(text);
  check_toml_depth(clean, file_name);
  TomlFile file{.name = file_name};
  try {
    file.root = convert_node(toml::parse(clean), {}, file);
  } catch (const toml::parse_error& error) {
    const auto lines = split(clean, '\n');
    const auto line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    throw syntax_error(fmt::format("{}:{}", file_name, line), lines[line - 1], error.description());
  }
  return file;
}

}  // namespace agentuser::settings
