#include "lib/settings/tool_settings.h"

#include <nlohmann/json.hpp>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/settings/toml_file.h"

namespace agentuser::settings {
namespace {

/// Returns strict JSON. The library can skip comments but not trailing commas, and the check of
/// depth that comes before it knows neither.
std::string without_comments_and_last_commas(std::string_view text) {
  std::string strict;
  const auto skip_to = [&text](std::size_t at) { text.remove_prefix(std::min(at, text.size())); };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      skip_to(text.find('\n'));
    } else if (text.starts_with("/*")) {
      skip_to(std::min(text.find("*/", 2), text.size()) + 2);
    } else if (text.front() == '"') {
      std::size_t end = 1;
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2U : 1U;
      strict += text.substr(0, end + 1);
      skip_to(end + 1);
    } else {
      if (text.front() == ']' || text.front() == '}') {
        strict.erase(strict.find_last_not_of(" \t\r\n") + 1);
        if (strict.ends_with(',')) strict.pop_back();
      }
      strict += text.front();
      skip_to(1);
    }
  }
  return strict;
}

// A JSON string is a TOML string too, as long as nothing is written as a surrogate pair and DEL is
// escaped.
std::string scalar_text(const Json& value) {
  return join(split(value.dump(-1, ' ', false, Json::error_handler_t::replace), '\x7f'), "\\u007f");
}

// NOLINTNEXTLINE(misc-no-recursion): the parsers have bounded the depth.
std::string inline_toml(const Json& value) {
  if (!value.is_structured()) return scalar_text(value);
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    if (item.value().is_null()) continue;
    parts.push_back((value.is_array() ? "" : scalar_text(item.key()) + " = ") +
                    inline_toml(item.value()));
  }
  return value.is_array() ? "[" + join(parts, ", ") + "]" : "{" + join(parts, ", ") + "}";
}

// NOLINTNEXTLINE(misc-no-recursion)
void write_toml_table(const Json& table, const std::string& name, std::string& text) {
  std::string values;
  for (const auto& item : table.items()) {
    if (item.value().is_object() || item.value().is_null()) continue;
    values += scalar_text(item.key()) + " = " + inline_toml(item.value()) + "\n";
  }
  if (!name.empty() && (!values.empty() || table.empty())) text += "[" + name + "]\n";
  text += values;
  for (const auto& item : table.items()) {
    if (!item.value().is_object()) continue;
    write_toml_table(item.value(), (name.empty() ? "" : name + ".") + scalar_text(item.key()),
                     text);
  }
}

}  // namespace

Json parse_tool_settings(std::string_view text, const std::string& file_name) {
  // A value takes far more memory than its text, and nearly each follows one of these.
  const auto starts_value = [](char letter) {
    return letter == ',' || letter == '{' || letter == '[' || letter == '=';
  };
  if (std::ranges::count_if(text, starts_value) > kMaxToolSettingsValues)
    throw Error(file_name + " has too many values", {}, ErrorKind::kInvalid);
  if (file_name.ends_with(".toml")) return parse_toml(text, file_name).root;
  const std::string strict = without_comments_and_last_commas(text);
  if (trim(strict).empty()) return Json::object();
  Json settings = parse_json(strict, file_name, kMaxToolSettingsBytes);
  if (!settings.is_object())
    throw Error(file_name + " does not hold a JSON object", {}, ErrorKind::kInvalid);
  return settings;
}

std::string format_tool_settings(const Json& settings, const std::string& file_name) {
  if (!file_name.ends_with(".toml"))
    return settings.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  std::string text;
  write_toml_table(settings, "", text);
  return text;
}

}  // namespace agentuser::settings
