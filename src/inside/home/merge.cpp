#include "inside/home/merge.h"

#include <nlohmann/json.hpp>
#include <set>

#include "lib/base/text.h"

namespace agentuser::inside::home {
namespace {

/// The words of a command are one value, and a mixture of two commands would be neither.
bool is_command(const std::string& key) {
  return key == "args" || key == "command" || key == "notify";
}

Json merge_lists(const Json& base, const Json& agents, const Json& owners) {
  std::set<Json> known(owners.begin(), owners.end());
  if (base.is_array()) known.insert(base.begin(), base.end());
  Json merged = owners;
  for (const Json& item : agents) {
    if (known.insert(item).second) merged.push_back(item);
  }
  return merged;
}

const Json& member(const Json& table, const std::string& key) {
  static const Json kNothing;
  const auto found = table.find(key);
  return found == table.end() ? kNothing : *found;
}

// NOLINTNEXTLINE(misc-no-recursion): the parsers have bounded the depth.
Json merge_tables(const Json& base, Json merged, const Json& owners, bool is_first) {
  for (const auto& [key, was] : base.items()) {
    if (!base.is_object() || owners.contains(key) || !merged.contains(key)) continue;
    Json& own = merged.at(key);
    if (own == was) {
      merged.erase(key);
    } else if (own.is_object()) {
      own = merge_tables(was, own, Json::object(), is_first);
    } else if (own.is_array() && !is_command(key)) {
      own = merge_lists(was, own, Json::array());
    }
  }
  for (const auto& [key, wanted] : owners.items()) {
    const Json& was = member(base, key);
    Json& own = merged[key];
    if (own.is_object() && wanted.is_object()) {
      own = merge_tables(was, own, wanted, is_first);
    } else if (own.is_array() && wanted.is_array() && !is_command(key)) {
      own = merge_lists(was, own, wanted);
    } else if (own.is_null() || wanted.is_structured() != own.is_structured() ||
               (was != wanted && !is_first)) {
      own = wanted;
    }
  }
  return merged;
}

}  // namespace

// With no base it is unknown who changed a value, and the agent's may be its owner's choice too.
Json merge_settings(const std::optional<Json>& base, const Json& agents, const Json& owners) {
  return merge_tables(base.value_or(Json::object()), agents, owners, !base);
}

std::string merge_lines(const std::string& base, const std::string& agents,
                        const std::string& owners) {
  const std::string ended = owners.empty() || owners.ends_with('\n') ? owners : owners + "\n";
  if (!base.empty() && agents.starts_with(base)) return ended + agents.substr(base.size());
  const std::vector<std::string> lines = split(base + "\n" + owners, '\n');
  const std::set<std::string> known(lines.begin(), lines.end());
  std::string merged = ended;
  for (const std::string& line : split(agents, '\n')) {
    if (!line.empty() && !known.contains(line)) merged += line + "\n";
  }
  return merged;
}

}  // namespace agentuser::inside::home
