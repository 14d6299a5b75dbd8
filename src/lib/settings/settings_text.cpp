// Documents from what an owner types: a settings file, or one KEY=VALUE.
#include <fmt/core.h>

#include "lib/settings/quantities.h"
#include "lib/settings/schema.h"
#include "lib/settings/toml_file.h"

namespace agentuser::settings {
namespace {

/// Takes "memory" for "limits.memory", and "network" for "network.mode".
const SchemaKey& key_called(const std::string& name) {
  const std::string path = normal_key(name) == "network" ? "network.mode" : normal_key(name);
  for (const SchemaKey& key : settings_schema()) {
    if (key.path == path || key.leaf() == path) return key;
  }
  throw invalid_input("unknown key " + quote_input(name),
                      "the nearest known key is " + nearest_key(settings_schema(), path));
}

Json toml_value(const SchemaKey& key, std::string_view text) {
  const TomlFile file = parse_toml(fmt::format("value = {}", text), std::string(key.path));
  if (file.root.size() != 1) throw invalid_input(fmt::format("{} takes one value", key.path));
  return file.root.at("value");
}

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

Json value_from_text(const SchemaKey& key, std::string_view text) {
  for (const char* quote : {"\u201c", "\u201e", "\u2018"}) {
    if (text.starts_with(quote) || text.starts_with(std::string("[") + quote)) {
      throw invalid_input(fmt::format("{}: {} has typographic quotes", key.path, quote_input(text)),
                          "replace them with plain ones: \"");
    }
  }
  if (text.empty() && key.shape == KeyShape::kVariables) return Json::object();
  if (text.empty() && key.is_list()) return Json::array();
  if (is_enclosed(text, '"', '"') || is_enclosed(text, '\'', '\'')) return toml_value(key, text);
  if (key.shape == KeyShape::kVariables && text.starts_with('{')) return toml_value(key, text);
  if (!key.is_list() || !text.starts_with('[')) return text;
  if (text.find_first_of("\"'") != std::string_view::npos) return toml_value(key, text);
  // "[::1]:80" and "[Tt]emp" are single items. "[a, b]" is a list whose quotes the shell took.
  if (text.find(']') != text.size() - 1) return text;
  Json list = Json::array();
  for (const auto& item : split(text.substr(1, text.size() - 2), ',')) {
    if (!trim(item).empty()) list.push_back(item);
  }
  return list;
}

}  // namespace

Json read_settings_toml(std::string_view text, const std::string& file_name,
                        const PathContext& paths) {
  const TomlFile file = parse_toml(text, file_name);
  const auto locate = [&](const std::string& pointer) { return file.where(pointer); };
  return TableReader(settings_schema(), paths, locate).read(file.root);
}

Json setting_from_text(const std::string& key, const std::string& value, const PathContext& paths) {
  constexpr std::string_view kVariablePrefix = "env.";
  Json document;
  if (normal_key(key).starts_with(kVariablePrefix)) {
    document["env"][std::string(trim(key).substr(kVariablePrefix.size()))] = value;
  } else {
    const SchemaKey& known = key_called(key);
    known.place(document) = value_from_text(known, trim(value));
  }
  return TableReader(settings_schema(), paths).read(document);
}

}  // namespace agentuser::settings
