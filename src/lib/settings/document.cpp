#include "lib/settings/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "lib/base/text.h"
#include "lib/settings/quantities.h"
#include "lib/settings/schema.h"

namespace agentuser::settings {
namespace {

/// The list that an edit of `key` starts from.
Json current_list(const SchemaKey& key, const Json& document, const Json& list_defaults) {
  const Json* list = key.find(document);
  if (list == nullptr) list = key.find(list_defaults);
  return list != nullptr && list->is_array() ? *list : Json::array();
}

/// The lists under `verb` in an edit.
std::vector<std::pair<const SchemaKey*, Json>> edited_lists(const Json& edit, const char* verb) {
  std::vector<std::pair<const SchemaKey*, Json>> lists;
  if (!edit.contains(verb)) return lists;
  const Json document = canonical_document(edit.at(verb));
  for (const SchemaKey& key : settings_schema()) {
    const Json* value = key.find(document);
    if (value == nullptr) continue;
    if (!value->is_array()) {
      throw invalid_input(fmt::format("cannot {} {} as an item of {}", verb,
                                      quote_input(dump_json(*value)), key.path),
                          fmt::format("use --set {}=VALUE", key.path));
    }
    lists.emplace_back(&key, *value);
  }
  return lists;
}

/// JSON's escapes are TOML's, except for DEL and surrogate pairs, which this never writes.
std::string toml_string(std::string_view text) {
  std::string quoted = Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string safe;
  // Only variables can hold what a terminal would act on. None of that lies beyond U+FFFF.
  for (std::size_t start = 0, end = 1; start < quoted.size(); start = end++) {
    while (end < quoted.size() && (static_cast<unsigned char>(quoted[end]) & 0xc0U) == 0x80) ++end;
    const std::string letter = quoted.substr(start, end - start);
    safe += is_printable(letter) || letter.size() == 4 ? letter : dump_json(letter).substr(1, 6);
  }
  return safe;
}

std::string toml_scalar(const Json& value) {
  return value.is_string() ? toml_string(value.get_ref<const std::string&>()) : value.dump();
}

std::string toml_line(std::string_view key, const Json& value) {
  constexpr std::size_t kLongestLine = 100;
  if (!value.is_array()) return fmt::format("{} = {}\n", key, toml_scalar(value));
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(toml_scalar(item));
  std::string line = fmt::format("{} = [{}]\n", key, join(items, ", "));
  if (line.size() <= kLongestLine) return line;
  return fmt::format("{} = [\n  {},\n]\n", key, join(items, ",\n  "));
}

}  // namespace

Json canonical_document(const Json& document) {
  if (document.is_null()) return Json::object();
  return TableReader(settings_schema(), {}).read(document);
}

Json merge_documents(Json base, const Json& over) {
  if (base.is_null()) base = Json::object();
  for (const SchemaKey& key : settings_schema()) {
    const Json* value = key.find(over);
    if (value == nullptr) continue;
    Json& place = key.place(base);
    if (place.is_object() && value->is_object() && !value->empty()) {
      place.update(*value);
    } else {
      place = *value;
    }
  }
  return base;
}

Json apply_edit(const Json& document, const Json& edit, const Json& list_defaults) {
  if (!edit.is_object() && !edit.is_null()) throw invalid_input("an edit must be a JSON object");
  for (const auto& entry : edit.items()) {
    if (entry.key() != "set" && entry.key() != "add" && entry.key() != "remove") {
      throw invalid_input("unknown part of an edit: " + quote_input(entry.key()),
                          R"(use "set", "add" or "remove")");
    }
  }
  Json result = canonical_document(document);
  if (edit.contains("set")) result = merge_documents(result, canonical_document(edit.at("set")));
  for (const auto& [key, added] : edited_lists(edit, "add")) {
    Json list = current_list(*key, result, list_defaults);
    list.insert(list.end(), added.begin(), added.end());
    key->place(result) = list;
  }
  for (const auto& [key, removed] : edited_lists(edit, "remove")) {
    const std::set<Json> unwanted(removed.begin(), removed.end());
    const Json before = current_list(*key, result, list_defaults);
    Json after = Json::array();
    for (const Json& item : before) {
      if (!unwanted.contains(item)) after.push_back(item);
    }
    // A list that is left alone goes on following the policy's default.
    if (after != before) key->place(result) = after;
  }
  return canonical_document(result);
}

std::string settings_to_toml(const Json& document) {
  std::string text;
  std::string_view section;
  const auto open_section = [&](std::string_view name) {
    if (name != section) text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", name);
    section = name;
  };
  for (const SchemaKey& key : settings_schema()) {
    const Json* value = key.find(document);
    if (value == nullptr) continue;
    if (key.shape != KeyShape::kVariables) {
      open_section(key.section());
      text += toml_line(key.leaf(), *value);
      continue;
    }
    open_section(key.path);
    for (const auto& entry : value->items()) text += toml_line(entry.key(), entry.value());
  }
  return text;
}

std::vector<std::string> setting_keys() {
  std::vector<std::string> keys;
  for (const SchemaKey& key : settings_schema()) keys.emplace_back(key.path);
  return keys;
}

std::string_view name_of(ShareMode mode) {
  return kShareModeNames.at(static_cast<std::size_t>(mode));
}

std::string_view name_of(GitMode mode) { return kGitModeNames.at(static_cast<std::size_t>(mode)); }

std::string_view name_of(RootLevel level) {
  return kRootLevelNames.at(static_cast<std::size_t>(level));
}

std::string_view name_of(NetworkMode mode) {
  return kNetworkModeNames.at(static_cast<std::size_t>(mode));
}

}  // namespace agentuser::settings
