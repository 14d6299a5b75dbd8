#include "lib/settings/ceiling.h"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "lib/settings/policy.h"
#include "lib/settings/quantities.h"
#include "lib/settings/settings_json.h"
#include "lib/settings/values.h"

namespace agentuser::settings {
namespace {

/// More is more generous.
std::uint64_t amount_of(const std::string& key, const Json& value) {
  constexpr auto kEndless = std::numeric_limits<std::uint64_t>::max();
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (key == "memory" || key == "disk") return bytes_of(value).value_or(kEndless);
  if (key == "io") return rate_of(value).value_or(kEndless);
  if (key == "root") return static_cast<std::uint64_t>(root_level_of(value));
  if (key == "ports") return range_of(value).second - range_of(value).first;
  if (key == "tokens") {
    constexpr std::array<std::uint64_t, 3> kDays{1, 7, 30};
    const auto budget = budget_of(value);
    return budget ? budget->tokens / kDays.at(static_cast<std::size_t>(budget->period)) : kEndless;
  }
  if (key == "cpu") return percent_of(value).value_or(kEndless);
  if (key != "lifetime") return count_of(value).value_or(kEndless);
  const auto lifetime = duration_of(value);
  return lifetime ? static_cast<std::uint64_t>(lifetime->count()) : kEndless;
}

std::set<std::string> denied_by_both(const std::vector<std::string>& first,
                                     const std::vector<std::string>& second) {
  std::set<std::string> both;
  const auto keep_denied = [&](const auto& rules, const std::vector<net::HostRule>& denials) {
    for (const std::string& rule : rules) {
      if (is_denied_whole(denials, rule)) both.insert(rule);
    }
  };
  keep_denied(first, net::parse_rules(second));
  keep_denied(second, net::parse_rules(first));
  return both;
}

Json most_generous(const std::string& key, const Json& first, const Json& second) {
  if (key == "deny") return denied_by_both(first, second);
  if (first == "any" || second == "any") return "any";
  if (!first.is_array()) return amount_of(key, second) > amount_of(key, first) ? second : first;
  std::set<Json> items(first.begin(), first.end());
  const std::set<Json> others(second.begin(), second.end());
  if (key == "reserved_ports") {
    std::erase_if(items, [&](const Json& port) { return !others.contains(port); });
  } else {
    items.insert(others.begin(), others.end());
  }
  return items;
}

std::optional<std::vector<std::string>> list_or_any(const Json& table, const char* key) {
  if (!table.value(key, Json()).is_array()) return std::nullopt;
  return table.at(key).get<std::vector<std::string>>();
}

}  // namespace

std::string Ceiling::source(const std::string& key) const {
  const auto found = sources.find(key);
  return found == sources.end() ? "the built-in ceiling." + key : found->second;
}

void to_json(Json& json, const Ceiling& ceiling) {
  json = limits_to_json(ceiling.limits);
  json["agents"] = ceiling.agents;
  json["lifetime"] = ceiling.lifetime ? format_duration(*ceiling.lifetime) : kNever;
  Json& modes = json["network_modes"] = Json::array();
  for (const NetworkMode mode : ceiling.network_modes) modes.push_back(name_of(mode));
  json["deny"] = ceiling.deny;
  json["local_allow"] = ceiling.local_allow ? Json(*ceiling.local_allow) : Json("any");
  json["project_roots"] = ceiling.project_roots ? Json(*ceiling.project_roots) : Json("any");
  json["expose_roots"] = ceiling.expose_roots;
  json["reserved_ports"] = ceiling.reserved_ports;
  json["ports"] =
      ceiling.ports ? fmt::format("{}-{}", ceiling.ports->first, ceiling.ports->second) : "any";
  json["user_namespaces"] = ceiling.user_namespaces;
  json["gpu"] = ceiling.gpu;
  json["root"] = name_of(ceiling.root);
  for (const std::string& key : ceiling.forbidden_loans) json[key] = false;
  json["sources"] = ceiling.sources;
}

void from_json(const Json& json, Ceiling& ceiling) {
  ceiling = {};
  const auto take = [&](const char* key, auto& member) {
    if (json.contains(key)) json.at(key).get_to(member);
  };
  take("agents", ceiling.agents);
  ceiling.limits = limits_from_json(json);
  ceiling.lifetime = duration_of(json.value("lifetime", Json(kNever)));
  if (json.contains("network_modes")) {
    ceiling.network_modes.clear();
    for (const Json& mode : json.at("network_modes")) {
      ceiling.network_modes.push_back(network_mode_of(mode));
    }
  }
  take("deny", ceiling.deny);
  ceiling.local_allow = list_or_any(json, "local_allow");
  ceiling.project_roots = list_or_any(json, "project_roots");
  take("expose_roots", ceiling.expose_roots);
  take("reserved_ports", ceiling.reserved_ports);
  if (json.value("ports", "any") != "any") ceiling.ports = range_of(json.at("ports"));
  take("user_namespaces", ceiling.user_namespaces);
  take("gpu", ceiling.gpu);
  // A policy from before this key existed must not come to permit a user namespace by it.
  ceiling.root = root_level_of(json.value("root", ceiling.user_namespaces ? "containers" : "none"));
  for (const Loan& loan : kLoans) {
    if (loan.ceiling_key != nullptr && !json.value(loan.ceiling_key, true))
      ceiling.forbidden_loans.insert(loan.ceiling_key);
  }
  take("sources", ceiling.sources);
}

Ceiling ceiling_for(const Policy& policy, const std::vector<std::string>& group_names) {
  std::map<std::string, std::string> sources;
  const auto source_of = [&](const std::string& key) {
    const auto where = policy.locations.find(key);
    return where == policy.locations.end() ? key : fmt::format("{} in {}", key, where->second);
  };
  for (const auto& entry : policy.ceiling.items()) {
    sources[entry.key()] = source_of("ceiling." + entry.key());
  }

  // Only the groups that set a key have a say in it. Otherwise any second group, which would bring
  // the general value with it, would lift a restriction on the first.
  Json replaced = Json::object();
  for (const auto& [group, keys] : policy.group_ceilings) {
    if (std::ranges::count(group_names, group) == 0) continue;
    for (const auto& entry : keys.items()) {
      Json& value = replaced[entry.key()];
      const Json best =
          value.is_null() ? entry.value() : most_generous(entry.key(), value, entry.value());
      if (best == value) continue;
      value = best;
      sources[entry.key()] =
          source_of(fmt::format("groups.{}.ceiling.{}", printable(group), entry.key()));
    }
  }
  Json keys = policy.ceiling;
  keys.update(replaced);
  auto ceiling = keys.get<Ceiling>();
  ceiling.sources = std::move(sources);
  return ceiling;
}

}  // namespace agentuser::settings
