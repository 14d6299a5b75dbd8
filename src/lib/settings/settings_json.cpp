#include "lib/settings/settings_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/settings/quantities.h"
#include "lib/settings/values.h"

namespace agentuser::settings {
namespace {

struct LimitField {
  const char* name;
  Limit Limits::*member;
  std::optional<std::uint64_t> (*read)(const Json&);
  Json (*write)(std::uint64_t);
};

constexpr std::array kLimitFields{
    LimitField{"memory", &Limits::memory_bytes, bytes_of,
               [](std::uint64_t bytes) { return Json(format_size(bytes)); }},
    LimitField{"cpu", &Limits::cpu_percent, percent_of,
               [](std::uint64_t percent) { return Json(format_cpu(percent)); }},
    LimitField{"tasks", &Limits::tasks, count_of, [](std::uint64_t count) { return Json(count); }},
    LimitField{"disk", &Limits::disk_bytes, bytes_of,
               [](std::uint64_t bytes) { return Json(format_size(bytes)); }},
    LimitField{"io", &Limits::io_rate, rate_of,
               [](std::uint64_t bytes) { return Json(format_rate(bytes)); }},
};

Json publish_to_json(const std::optional<std::vector<PortMapping>>& publish) {
  if (!publish) return "auto";
  Json list = Json::array();
  for (const PortMapping& port : *publish) {
    list.push_back(port.outside == port.inside
                       ? Json(port.outside)
                       : Json(fmt::format("{}:{}", port.outside, port.inside)));
  }
  return list;
}

std::vector<std::string> strings_at(const Json& table, const char* key) {
  return table.value(key, std::vector<std::string>{});
}

FileSettings files_from_json(const Json& table) {
  return {.expose = strings_at(table, "expose"),
          .writable = strings_at(table, "writable"),
          .copy = strings_at(table, "copy"),
          .hide = strings_at(table, "hide"),
          .protect = strings_at(table, "protect"),
          .git = static_cast<GitMode>(choice_index(table.value("git", "guarded"), kGitModeNames))};
}

NetworkSettings network_from_json(const Json& table) {
  NetworkSettings network{.allow = strings_at(table, "allow"), .deny = strings_at(table, "deny")};
  if (table.contains("mode")) network.mode = network_mode_of(table.at("mode"));
  if (const Json publish = table.value("publish", Json()); publish.is_array()) {
    network.publish.emplace();
    for (const Json& mapping : publish) network.publish->push_back(port_mapping_of(mapping));
  }
  return network;
}

DesktopSettings desktop_from_json(const Json& table) {
  return {static_cast<OpenUrls>(choice_index(table.value("open_urls", "never"), kOpenUrlsNames)),
          static_cast<Clipboard>(choice_index(table.value("clipboard", "never"), kClipboardNames)),
          table.value("notify", false)};
}

}  // namespace

std::optional<std::uint64_t> bytes_of(const Json& canonical) {
  if (canonical == kUnlimited) return std::nullopt;
  return parse_size(canonical.get<std::string>());
}

std::optional<std::uint64_t> percent_of(const Json& canonical) {
  if (canonical == kUnlimited) return std::nullopt;
  return parse_cpu(canonical.get<std::string>());
}

std::optional<std::uint64_t> rate_of(const Json& canonical) {
  if (canonical == kUnlimited) return std::nullopt;
  return parse_rate(canonical.get<std::string>());
}

std::optional<TokenBudget> budget_of(const Json& canonical) {
  if (canonical == kUnlimited) return std::nullopt;
  return parse_budget(canonical.get<std::string>());
}

std::optional<std::uint64_t> count_of(const Json& canonical) {
  if (canonical == kUnlimited) return std::nullopt;
  return canonical.get<std::uint64_t>();
}

std::optional<std::chrono::seconds> duration_of(const Json& canonical) {
  if (canonical == kNever) return std::nullopt;
  return parse_duration(canonical.get<std::string>());
}

NetworkMode network_mode_of(const Json& canonical) {
  return static_cast<NetworkMode>(choice_index(canonical.get<std::string>(), kNetworkModeNames));
}

RootLevel root_level_of(const Json& canonical) {
  return static_cast<RootLevel>(choice_index(canonical.get<std::string>(), kRootLevelNames));
}

Json limits_to_json(const Limits& limits) {
  Json table = {{"required", Json::array()}};
  for (const LimitField& field : kLimitFields) {
    const Limit& limit = limits.*field.member;
    table[field.name] = limit.value ? field.write(*limit.value) : Json(kUnlimited);
    if (limit.required) table["required"].push_back(field.name);
  }
  table["tokens"] = limits.tokens ? format_budget(*limits.tokens) : kUnlimited;
  return table;
}

Limits limits_from_json(const Json& table) {
  Limits limits;
  for (const LimitField& field : kLimitFields) {
    Limit& limit = limits.*field.member;
    if (table.contains(field.name)) limit.value = field.read(table.at(field.name));
    limit.required = table.contains("required")
                         ? std::ranges::count(strings_at(table, "required"), field.name) > 0
                         : limit.value.has_value();
  }
  limits.tokens = budget_of(table.value("tokens", Json(kUnlimited)));
  return limits;
}

Json settings_to_json(const Settings& settings) {
  Json json;
  json["presets"] = settings.presets ? Json(*settings.presets) : Json("auto");
  json["share"] = name_of(settings.share);
  json["expires"] = settings.expires ? format_duration(*settings.expires) : kNever;
  json["shell"] = settings.shell.empty() ? "auto" : settings.shell;
  Json& files = json["files"];
  files["expose"] = settings.files.expose;
  files["writable"] = settings.files.writable;
  files["copy"] = settings.files.copy;
  files["hide"] = settings.files.hide;
  files["protect"] = settings.files.protect;
  files["git"] = name_of(settings.files.git);
  json["history"]["size"] = settings.history_size == 0 ? "off" : format_size(settings.history_size);
  Json& network = json["network"];
  network["mode"] = name_of(settings.network.mode);
  network["allow"] = settings.network.allow;
  network["deny"] = settings.network.deny;
  network["publish"] = publish_to_json(settings.network.publish);
  json["sign_in"] = settings.shares_sign_in ? "shared" : "own";
  Json& git = json["git"];
  git["fetch"] = settings.git.fetch;
  git["push"] = settings.git.push;
  git["force_push"] = settings.git.force_push;
  Json& desktop = json["desktop"];
  desktop["open_urls"] = kOpenUrlsNames.at(static_cast<std::size_t>(settings.desktop.open_urls));
  desktop["clipboard"] = kClipboardNames.at(static_cast<std::size_t>(settings.desktop.clipboard));
  desktop["notify"] = settings.desktop.notify;
  json["limits"] = limits_to_json(settings.limits);
  json["sandbox"]["user_namespaces"] = settings.user_namespaces;
  json["sandbox"]["gpu"] = settings.gpu;
  json["sandbox"]["root"] = name_of(settings.root);
  json["env"] = settings.env;
  return json;
}

Settings settings_from_json(const Json& json) try {
  const auto section = [&](const char* name) { return json.value(name, Json::object()); };
  Settings settings;
  if (json.value("presets", Json()).is_array()) settings.presets = strings_at(json, "presets");
  settings.share =
      static_cast<ShareMode>(choice_index(json.value("share", "acl"), kShareModeNames));
  settings.expires = duration_of(json.value("expires", Json(kNever)));
  if (json.value("shell", "auto") != "auto") json.at("shell").get_to(settings.shell);
  settings.files = files_from_json(section("files"));
  if (const std::string size = section("history").value("size", ""); !size.empty())
    settings.history_size = size == "off" ? 0 : parse_size(size);
  settings.network = network_from_json(section("network"));
  settings.shares_sign_in = json.value("sign_in", "own") == "shared";
  const Json git = section("git");
  settings.git = {git.value("fetch", false), strings_at(git, "push"),
                  git.value("force_push", false)};
  settings.desktop = desktop_from_json(section("desktop"));
  settings.limits = limits_from_json(section("limits"));
  settings.user_namespaces = section("sandbox").value("user_namespaces", false);
  settings.gpu = section("sandbox").value("gpu", false);
  settings.root = root_level_of(section("sandbox").value("root", "none"));
  section("env").get_to(settings.env);
  return settings;
} catch (const Json::exception& error) {
  throw invalid_input(fmt::format("the settings are malformed: {}", error.what()));
}

}  // namespace agentuser::settings
