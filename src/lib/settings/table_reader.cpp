#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "lib/base/formatting.h"
#include "lib/base/text.h"
#include "lib/settings/quantities.h"
#include "lib/settings/schema.h"
#include "lib/settings/values.h"

namespace agentuser::settings {
namespace {

bool is_word(const Json& value, std::string_view word) {
  return value.is_string() && to_lower(trim(value.get_ref<const std::string&>())) == word;
}

/// The items that one entry of a list stands for.
std::vector<Json> items_in(const SchemaKey& key, const Json& entry) {
  if (key.shape != KeyShape::kWordList || !entry.is_string()) return {entry};
  const auto& text = entry.get_ref<const std::string&>();
  // A comma in a URL belongs to its path, and what is too long is refused as one item.
  if (text.find(',') == std::string::npos || text.size() > kMaxValueBytes) return {entry};
  if (text.find("://") != std::string::npos && text.find("://") == text.rfind("://")) {
    return {entry};
  }
  std::vector<Json> items;
  for (const auto& piece : split(text, ',')) {
    if (!trim(piece).empty()) items.emplace_back(piece);
  }
  return items;
}

void check_published_once(const Json& mappings) {
  std::set<std::uint16_t> taken;
  for (const Json& mapping : mappings) {
    const std::uint16_t port = port_mapping_of(mapping).outside;
    if (!taken.insert(port).second) {
      throw invalid_input(fmt::format("the workstation's port {} is given twice", port),
                          R"(a mapping is "OUTSIDE:INSIDE"; give each its own OUTSIDE)");
    }
  }
}

}  // namespace

TableReader::TableReader(Schema schema, PathContext paths, Locator locator, std::string prefix)
    : schema_(schema),
      paths_(std::move(paths)),
      locator_(std::move(locator)),
      prefix_(std::move(prefix)) {}

Json TableReader::read(const Json& table, const std::string& pointer) {
  if (!table.is_object()) {
    const std::string name = prefix_.empty() ? "settings" : prefix_.substr(0, prefix_.size() - 1);
    throw error_at(pointer, name + " must be a section that holds keys");
  }
  read_entries(table, {}, pointer);
  if (dump_json(document_).size() > kMaxDocumentBytes) {
    throw error_at(pointer, fmt::format("the settings are larger than the limit of {}",
                                        format_bytes(kMaxDocumentBytes)));
  }
  return document_;
}

// NOLINTNEXTLINE(misc-no-recursion): sections do not nest, so this goes one level down.
void TableReader::read_entries(const Json& table, const std::string& section,
                               const std::string& pointer) {
  for (const auto& entry : table.items()) {
    const std::string path = section + normal_key(entry.key());
    const std::string here = child_pointer(pointer, entry.key());
    if (const SchemaKey* key = find_key(schema_, path)) {
      if (!locations_.emplace(prefix_ + path, locator_ ? locator_(here) : "").second) {
        throw error_at(here, prefix_ + path + " is set twice", "remove one of them");
      }
      key->place(document_) = read_value(*key, entry.value(), here);
      continue;
    }
    const auto member = std::ranges::find(schema_, std::string_view(path), &SchemaKey::section);
    if (path.empty() || member == schema_.end()) {
      const std::string meant = prefix_ + nearest_key(schema_, path);
      const bool is_misplaced = !section.empty() && meant == normal_key(entry.key());
      throw error_at(here, "unknown key " + quote_input(prefix_ + section + entry.key()),
                     is_misplaced ? fmt::format("put {} above the first [section]", meant)
                                  : "the nearest known key is " + meant);
    }
    if (!entry.value().is_object()) {
      throw error_at(here, prefix_ + path + " must be a section that holds keys",
                     fmt::format("set one of its keys, such as {}{}", prefix_, member->path));
    }
    read_entries(entry.value(), path + ".", here);
  }
}

Json TableReader::read_value(const SchemaKey& key, const Json& value,
                             const std::string& pointer) const {
  if (key.is_list()) return read_list(key, value, pointer);
  if (key.shape == KeyShape::kVariables) return read_variables(value, pointer);
  return attempt(pointer, key.path, [&] { return key.read(value, paths_); });
}

Json TableReader::read_list(const SchemaKey& key, const Json& value,
                            const std::string& pointer) const {
  const Json& only = value.is_array() && value.size() == 1 ? value.front() : value;
  if (!key.word.empty() && is_word(only, key.word)) return key.word;
  if (key.word == "auto" && is_word(only, "none")) return Json::array();

  const bool are_patterns = key.read == read_pattern;
  Json list = Json::array();
  std::set<Json> seen;
  const auto add_entry = [&](const Json& entry) {
    for (const Json& item : items_in(key, entry)) {
      const Json canonical = key.read(item, paths_);
      if (seen.insert(canonical).second) {
        list.push_back(canonical);
      } else if (are_patterns) {
        // The last pattern that matches decides, so a repeated one moves to the end.
        list.erase(std::find(list.begin(), list.end(), canonical));
        list.push_back(canonical);
      }
      if (list.size() > key.most_items) {
        throw invalid_input(fmt::format("has more than the limit of {} items", key.most_items));
      }
    }
    if (key.read == read_port_mapping) check_published_once(list);
    return Json();
  };
  if (!value.is_array()) attempt(pointer, key.path, [&] { return add_entry(value); });
  for (std::size_t i = 0; value.is_array() && i < value.size(); ++i) {
    attempt(fmt::format("{}/{}", pointer, i), key.path, [&] {
      // Repeats are dropped, but they are work too.
      if (i >= 2 * kMaxListItems) {
        throw invalid_input(fmt::format("has more than the limit of {} items", key.most_items));
      }
      return add_entry(value[i]);
    });
  }
  return list;
}

Json TableReader::read_variables(const Json& table, const std::string& pointer) const {
  if (!table.is_object()) {
    throw error_at(pointer, prefix_ + "env must be a section that holds variables",
                   R"(write NAME = "value" under [env], or --set env.NAME=value)");
  }
  if (table.size() > kMaxVariables) {
    throw error_at(pointer, fmt::format("{}env has more than the limit of {} variables", prefix_,
                                        kMaxVariables));
  }
  Json variables = Json::object();
  for (const auto& entry : table.items()) {
    const std::string here = child_pointer(pointer, entry.key());
    // A line added at the end of a file lands in [env], where it would do nothing. A stored
    // variable may be older than the setting of its name, so only a file is refused.
    if (locator_ && find_key(schema_, entry.key()) != nullptr) {
      throw error_at(here, entry.key() + " is a setting, but stands among the variables of [env]",
                     fmt::format("put {} above the first [section]", entry.key()));
    }
    variables[entry.key()] =
        attempt(here, "env", [&] { return read_variable(entry.key(), entry.value()); });
  }
  return variables;
}

Json TableReader::attempt(const std::string& pointer, std::string_view key,
                          const std::function<Json()>& work) const {
  try {
    return work();
  } catch (const Error& error) {
    throw error_at(pointer, fmt::format("{}{}: {}", prefix_, key, error.what()), error.next_step());
  }
}

Error TableReader::error_at(const std::string& pointer, const std::string& cause,
                            std::string next_step) const {
  return invalid_input(locator_ ? locator_(pointer) + ": " + cause : cause, std::move(next_step));
}

}  // namespace agentuser::settings
