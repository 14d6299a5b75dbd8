#include "cli/views/agent_views.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/views/answers.h"
#include "cli/views/format.h"
#include "lib/base/files.h"
#include "lib/base/formatting.h"
#include "lib/base/text.h"
#include "lib/settings/document.h"

namespace agentuser::cli::views {
namespace {

constexpr std::size_t kMostItemsShown = 6;
constexpr std::size_t kMostProcessesShown = 12;

std::string short_path(const std::string& path, const Viewer& viewer) {
  const bool at_home = viewer.home.size() > 1 && is_within(path, viewer.home);
  return at_home ? "~" + path.substr(viewer.home.size()) : path;
}

std::string when(const Json& object, const std::string& key, const Viewer& viewer) {
  const std::string time = text_at(object, key);
  return time.empty() ? "never" : format_relative_time(time, viewer.now);
}

/// The label stands beside the first value only.
void add_rows(std::vector<TableRow>& rows, std::string label,
              const std::vector<std::string>& values) {
  for (const auto& value : values) rows.push_back({std::exchange(label, {}), value});
}

void add_paths(std::vector<TableRow>& rows, const std::string& label,
               const std::vector<std::string>& paths, const Viewer& viewer) {
  std::vector<std::string> shown;
  for (const auto& path : paths) {
    if (shown.size() == kMostItemsShown && paths.size() > kMostItemsShown + 1) {
      shown.push_back(fmt::format("and {} more", paths.size() - kMostItemsShown));
      break;
    }
    shown.push_back(short_path(path, viewer));
  }
  add_rows(rows, label, shown);
}

void add_items(std::vector<TableRow>& rows, const std::string& label,
               const std::vector<std::string>& items) {
  if (!items.empty()) rows.push_back({label, format_some(items, kMostItemsShown)});
}

std::vector<std::string> within_project(std::vector<std::string> paths, const Json& agent) {
  const std::string prefix = text_at(agent, "project") + "/";
  for (auto& path : paths) {
    if (path.starts_with(prefix)) path.erase(0, prefix.size());
  }
  return paths;
}

std::string describe_network(NetworkMode mode) {
  switch (mode) {
    case NetworkMode::kNone:
      return "none";
    case NetworkMode::kAllowlist:
      return "allowlist: only the allowed hosts and those of its presets";
    case NetworkMode::kAsk:
      return "ask: as allowlist, but another host waits for your answer in `agentuser watch`";
    case NetworkMode::kInternet:
      return "internet: not this workstation, nor its local network";
    case NetworkMode::kHost:
      return "host: the internet, and also every local port and abstract socket of this "
             "workstation";
  }
  return {};
}

std::string describe_limits(const Limits& limits) {
  std::vector<std::string> parts;
  if (const auto& bytes = limits.memory_bytes.value) {
    parts.push_back(format_bytes(*bytes) + " memory");
  }
  if (const auto& percent = limits.cpu_percent.value) {
    parts.push_back(fmt::format("{}% CPU", *percent));
  }
  if (const auto& tasks = limits.tasks.value) parts.push_back(fmt::format("{} tasks", *tasks));
  return parts.empty() ? "none" : join(parts, ", ");
}

/// The rows that `create` and `status` end with.
void add_restrictions(std::vector<TableRow>& rows, const Json& agent,
                      const settings::Settings& settings, const std::vector<std::string>& hosts,
                      const Viewer& viewer) {
  rows.push_back({"network", describe_network(settings.network.mode)});
  if (settings.network.mode != NetworkMode::kNone) {
    add_items(rows, "allowed", hosts);
    add_items(rows, "denied", settings.network.deny);
  }
  rows.push_back({"limits", describe_limits(settings.limits)});
  if (settings.gpu) rows.push_back({"devices", "the GPUs"});
  std::vector<std::string> unenforced;
  for (const auto& item : member_of(agent, "enforced").items()) {
    if (item.value() == false) unenforced.push_back(item.key());
  }
  if (!unenforced.empty()) rows.push_back({"not enforced", join(unenforced, ", ")});
  if (!text_at(agent, "expires_at").empty()) {
    rows.push_back({"expires", when(agent, "expires_at", viewer)});
  }
}

std::string cpu_used(const Json& agent) {
  const Json& seconds = member_of(member_of(agent, "usage"), "cpu_seconds");
  return seconds.is_number() ? format_duration(seconds.get<std::int64_t>()) : "-";
}

std::string describe_usage(const Json& agent) {
  std::vector<std::string> parts;
  const std::string tasks = text_at(member_of(agent, "usage"), "tasks");
  if (memory_in_use(agent) != "-") parts.push_back(memory_in_use(agent) + " memory");
  if (cpu_used(agent) != "-") parts.push_back(cpu_used(agent) + " of CPU");
  if (!tasks.empty()) parts.push_back(tasks + " tasks");
  return join(parts, ", ");
}

/// The values that denied connections have at `key`, each once.
std::vector<std::string> of_denials(const Json& events, const std::string& key) {
  std::vector<std::string> values;
  std::set<std::string> seen{""};
  for (const Json& event : events) {
    const std::string value = text_at(event, key);
    if (text_at(event, "verdict") == "denied" && seen.insert(value).second) values.push_back(value);
  }
  return values;
}

}  // namespace

std::string memory_in_use(const Json& agent) {
  const Json& bytes = member_of(member_of(agent, "usage"), "memory_bytes");
  return bytes.is_number() ? format_bytes(bytes.get<std::uint64_t>()) : "-";
}

std::string format_login(const Json& login, const Viewer& viewer) {
  constexpr std::size_t kLongestCommand = 100;
  const bool ended = member_of(login, "active") == false;
  const Json& processes = member_of(login, "processes");
  std::vector<TableRow> rows;
  for (const Json& process : processes) {
    if (rows.size() == kMostProcessesShown) {
      rows.push_back({fmt::format("and {} more", processes.size() - kMostProcessesShown)});
      break;
    }
    rows.push_back(
        {text_at(process, "pid"), text_at(process, "command").substr(0, kLongestCommand)});
  }
  const std::string service = text_at(login, "service");
  return fmt::format("\n  {} by {}, {}\n", ended ? "Left running from a login" : "Login",
                     service == "agentuser" ? "run" : printable(service),
                     when(login, "since", viewer)) +
         format_table(rows, "    ");
}

std::string format_access(const Json& summary, const Viewer& viewer) {
  const settings::Settings settings = settings::settings_from_json(summary.at("settings"));
  std::vector<TableRow> rows;
  std::vector<std::string> writable = strings_at(summary, "writable");
  if (settings.share == ShareMode::kReview && !writable.empty()) {
    writable.front() += " (a copy, until you apply its changes)";
  }
  add_paths(rows, "writes", writable, viewer);
  std::vector<std::string> readable = strings_at(summary, "read_only");
  readable.insert(readable.begin(), "the system's programs and libraries");
  add_paths(rows, "reads", readable, viewer);
  add_items(rows, "hidden", within_project(strings_at(summary, "hidden"), summary));
  add_items(rows, "protected", within_project(strings_at(summary, "protected"), summary));
  add_items(rows, "presets", strings_at(summary, "presets"));
  std::vector<std::string> hosts = settings.network.allow;
  // A preset's hosts add nothing where the whole internet is in reach.
  if (settings.network.mode == NetworkMode::kAllowlist ||
      settings.network.mode == NetworkMode::kAsk) {
    std::ranges::copy(strings_at(summary, "hosts"), std::back_inserter(hosts));
  }
  add_restrictions(rows, summary, settings, hosts, viewer);
  return format_table(rows, "  ");
}

std::string format_plan(const Json& summary) {
  std::string text = "\nSettings:\n";
  for (const auto& line : split(trim(settings::settings_to_toml(summary.at("settings"))), '\n')) {
    text += line.empty() ? "\n" : "  " + printable(line) + "\n";
  }
  const Json& plan = member_of(summary, "plan");
  std::vector<TableRow> mounts;
  for (const Json& mount : member_of(plan, "mounts")) {
    const std::string target = text_at(mount, "target");
    const std::string source = text_at(mount, "source");
    const bool same = source.empty() || source == target;
    mounts.push_back({text_at(mount, "kind"), same ? target : target + " <- " + source});
  }
  text += "\nMounts:\n" + format_table(mounts, "  ");
  for (const auto& unit : member_of(plan, "units").items()) {
    text += "\n" + printable(unit.key()) + ":\n";
    for (const auto& property : unit.value().items()) {
      text += "  " + printable(property.key() + "=" + text_at(unit.value(), property.key())) + "\n";
    }
  }
  return text;
}

std::string format_agent_list(const Json& agents, bool with_owners, const Viewer& viewer) {
  std::vector<TableRow> rows{
      {"NAME", "OWNER", "STATE", "CPU", "MEMORY", "LAST USED", "EXPIRES", "PROJECT"}};
  for (const Json& agent : agents) {
    const std::string project = text_at(agent, "project");
    rows.push_back({text_at(agent, "name"), text_at(agent, "owner"), text_at(agent, "state"),
                    cpu_used(agent), memory_in_use(agent), when(agent, "last_used", viewer),
                    when(agent, "expires_at", viewer),
                    with_owners ? project : short_path(project, viewer)});
  }
  if (!with_owners) {
    for (TableRow& row : rows) row = {row[0], row[2], row[5], row[6], row[7]};
  }
  return format_table(rows);
}

std::string format_status(const Json& status, const Viewer& viewer) {
  const settings::Settings settings = settings::settings_from_json(status.at("settings"));
  std::vector<TableRow> rows{
      {"account", fmt::format("{} (uid {}), owned by {}", text_at(status, "user"),
                              text_at(status, "uid"), text_at(status, "owner"))},
      {"project", short_path(text_at(status, "project"), viewer)},
      {"sharing", fmt::format("{}, git {}", settings::name_of(settings.share),
                              settings::name_of(settings.files.git))}};
  add_paths(rows, "writable", settings.files.writable, viewer);
  add_paths(rows, "exposed", settings.files.expose, viewer);
  add_items(rows, "hidden", settings.files.hide);
  add_items(rows, "protected", settings.files.protect);
  add_restrictions(rows, status, settings, settings.network.allow, viewer);
  rows.push_back({"last used", when(status, "last_used", viewer)});
  if (const std::string usage = describe_usage(status);
      !usage.empty() && text_at(status, "state") != "stopped") {
    rows.push_back({"using", usage});
  }
  std::vector<std::string> ports;
  for (const Json& port : member_of(status, "ports")) {
    ports.push_back(text_at(port, "inside") + " is at localhost:" + text_at(port, "outside"));
  }
  add_rows(rows, "ports", ports);

  std::string text = printable(text_at(status, "name") + ": " + text_at(status, "state")) + "\n" +
                     format_table(rows, "  ");
  for (const Json& login : member_of(status, "logins")) text += format_login(login, viewer);
  const std::string warnings = format_warnings(status);
  return warnings.empty() ? text : text + "\n" + warnings;
}

std::string format_event(const Json& event) {
  return fmt::format("{}  {:<10}  {}\n", format_local_time(text_at(event, "time")),
                     printable(text_at(event, "event")), printable(text_at(event, "message")));
}

std::string format_secrets(const Json& secrets) {
  std::vector<TableRow> rows;
  for (const Json& secret : secrets) {
    const std::string kind = text_at(secret, "kind");
    rows.push_back({text_at(secret, "variable"), kind,
                    kind == "gateway" ? "stays outside; sent only to " + text_at(secret, "host")
                                      : "the agent can read it"});
  }
  return format_table(rows);
}

std::string format_warnings(const Json& answer) {
  return format_remarks("warning", strings_at(answer, "warnings")) +
         format_remarks("check", strings_at(answer, "flagged"));
}

std::vector<std::string> denied_rules(const Json& events) { return of_denials(events, "rule"); }

std::string format_denials(const Json& events, const std::string& allow_command) {
  constexpr std::size_t kMostRulesShown = 10;
  const auto hosts = of_denials(events, "host");
  if (hosts.empty()) return {};
  std::string text =
      "agentuser: the agent was denied " + format_some(hosts, kMostRulesShown) + "\n";
  auto rules = denied_rules(events);
  rules.resize(std::min(rules.size(), kMostRulesShown));
  for (const auto& rule : rules) {
    text += "  try: " + printable(allow_command + " " + shell_quote(rule)) + "\n";
  }
  return text;
}

}  // namespace agentuser::cli::views
