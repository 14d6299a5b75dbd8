// The keys of the settings and policy files. Reading, `--set`, output and suggestions all work from
// these tables.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "lib/base/error.h"
#include "lib/settings/document.h"

namespace agentuser::settings {

inline constexpr std::size_t kMaxListItems = 1024;
inline constexpr std::size_t kMaxVariables = 256;
inline constexpr std::size_t kMaxPublishedPorts = 32;
/// Of a whole document, as JSON.
inline constexpr std::size_t kMaxDocumentBytes = std::size_t{256} * 1024;

enum class KeyShape {
  kOne,
  /// Items that may hold a comma, such as paths.
  kList,
  /// Items that hold no comma, so that one string may join several.
  kWordList,
  kVariables,
};

struct SchemaKey {
  /// Dotted, with at most one section.
  std::string_view path;
  KeyShape shape;
  /// Of the value, or of each item.
  Json (*read)(const Json& value, const PathContext& paths);
  /// A word that can stand in place of the list.
  std::string_view word = {};
  std::size_t most_items = kMaxListItems;

  [[nodiscard]] bool is_list() const {
    return shape == KeyShape::kList || shape == KeyShape::kWordList;
  }
  [[nodiscard]] std::string_view section() const;
  [[nodiscard]] std::string_view leaf() const;
  /// Null if the document lacks this key.
  [[nodiscard]] const Json* find(const Json& document) const;
  /// Makes the place if the document lacks it.
  Json& place(Json& document) const;
};

using Schema = std::span<const SchemaKey>;

Schema settings_schema();
Schema ceiling_schema();
/// The policy's [accounts] and [gateway].
Schema workstation_schema();

/// Lower case, with "_" for "-".
std::string normal_key(std::string_view key);
/// Null if there is none.
const SchemaKey* find_key(Schema schema, std::string_view path);
/// The key or section that someone who wrote `path` most likely meant.
std::string nearest_key(Schema schema, std::string_view path);

/// Turns a table as someone wrote it into a canonical document.
class TableReader {
 public:
  /// Gives "FILE:LINE" for a JSON pointer.
  using Locator = std::function<std::string(const std::string&)>;

  /// `prefix` goes before keys in messages, as "defaults." does in a policy.
  TableReader(Schema schema, PathContext paths, Locator locator = {}, std::string prefix = {});

  /// `pointer` says where the table is in its file.
  Json read(const Json& table, const std::string& pointer = {});
  /// "FILE:LINE" for each key that was read, with its prefix.
  [[nodiscard]] const std::map<std::string, std::string>& locations() const { return locations_; }

 private:
  void read_entries(const Json& table, const std::string& section, const std::string& pointer);
  [[nodiscard]] Json read_value(const SchemaKey& key, const Json& value,
                                const std::string& pointer) const;
  [[nodiscard]] Json read_list(const SchemaKey& key, const Json& value,
                               const std::string& pointer) const;
  [[nodiscard]] Json read_variables(const Json& table, const std::string& pointer) const;
  /// Runs `work`, and puts the place and the key before any error.
  Json attempt(const std::string& pointer, std::string_view key,
               const std::function<Json()>& work) const;
  [[nodiscard]] Error error_at(const std::string& pointer, const std::string& cause,
                               std::string next_step = {}) const;

  Schema schema_;
  PathContext paths_;
  Locator locator_;
  std::string prefix_;
  Json document_ = Json::object();
  std::map<std::string, std::string> locations_;
};

/// The JSON pointer of a member.
std::string child_pointer(const std::string& pointer, std::string_view key);

}  // namespace agentuser::settings
