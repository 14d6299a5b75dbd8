#include "cli/views/agent_views.h"

#include <fmt/core.h>

#include <iterator>
#include <set>

#include "cli/views/format.h"
#include "lib/base/files.h"
#include "lib/base/formatting.h"
#include "lib/net/host_rule.h"
#include "lib/settings/document.h"
#include "lib/settings/quantities.h"

namespace agentuser::cli::views {
namespace {

constexpr std::size_t kMostItemsShown = 6;
constexpr std::size_t kMostProcessesShown = 12;

std::string short_path(const std::string& path, const Viewer& viewer) {
  const bool at_home = viewer.home.size() > 1 && is_within(path, viewer.home);
  return at_home ? "~" + path.substr(viewer.home.size()) : path;
}

std::string relative_time(const std::optional<std::string>& time, const Viewer& viewer) {
  return time && !time->empty() ? format_relative_time(*time, viewer.now) : "never";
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

std::vector<std::string> within_project(std::vector<std::string> paths,
                                        const std::string& project) {
  const std::string prefix = project + "/";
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
      return "ask: as allowlist, but another host waits for your answer in a notification or "
             "`agentuser watch`";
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
  if (const auto& bytes = limits.disk_bytes.value) parts.push_back(format_bytes(*bytes) + " disk");
  if (const auto& bytes = limits.io_rate.value) parts.push_back(format_bytes(*bytes) + "/s I/O");
  if (limits.tokens) parts.push_back(settings::format_budget(*limits.tokens) + " tokens");
  return parts.empty() ? "none" : join(parts, ", ");
}

void add_history(std::vector<TableRow>& rows, const settings::Settings& settings) {
  if (settings.share == ShareMode::kReview) return;
  rows.push_back({"history", settings.history_size == 0
                                 ? "off"
                                 : "up to " + format_bytes(settings.history_size) +
                                       " for undo, without the directories that git ignores"});
}

void add_loans(std::vector<TableRow>& rows, const settings::Settings& settings, const Lent& lent) {
  const GitSettings& git = settings.git;
  if (!lent.remotes.empty()) {
    add_paths(rows, "remotes", lent.remotes, {});
    const std::string pushes =
        git.push.empty()
            ? "pushes nothing (see --push)"
            : (git.force_push ? "pushes and rewrites " : "pushes ") + join(git.push, ", ");
    rows.push_back({"", std::string("as you, it ") + (git.fetch ? "fetches, and " : "") + pushes});
  }
  if (!lent.sign_ins.empty()) {
    rows.push_back({"sign-in", join(lent.sign_ins, ", ") +
                                   ": shared by your agents, which can read and replace it"});
  }
  constexpr std::array kOpens{"", "asks to open pages", "opens pages"};
  constexpr std::array kPastes{"", "gets an image at Ctrl-V", "reads images from the clipboard"};
  std::vector<std::string> desktop{
      kOpens.at(static_cast<std::size_t>(settings.desktop.open_urls)),
      kPastes.at(static_cast<std::size_t>(settings.desktop.clipboard))};
  std::erase(desktop, "");
  add_items(rows, "desktop", desktop);
}

/// Adds the rows that the tables of `create` and `status` end with.
void add_restrictions(std::vector<TableRow>& rows, const AgentRow& agent,
                      const std::map<std::string, bool>& enforced,
                      const settings::Settings& settings, const std::vector<std::string>& hosts,
                      const Viewer& viewer) {
  rows.push_back({"network", describe_network(settings.network.mode)});
  if (settings.network.mode != NetworkMode::kNone) {
    add_items(rows, "allowed", hosts);
    add_items(rows, "denied", settings.network.deny);
  }
  rows.push_back({"limits", describe_limits(settings.limits)});
  if (settings.root != RootLevel::kNone) {
    rows.push_back(
        {"root", settings.root == RootLevel::kPackages
                     ? "sudo, on its own layer over the system"
                     : "sudo and docker, on its own layer over the system; no shared sign-in"});
  }
  if (settings.gpu) rows.push_back({"devices", "the GPUs"});
  std::vector<std::string> unenforced;
  for (const auto& [restriction, is_enforced] : enforced) {
    if (!is_enforced) unenforced.push_back(restriction);
  }
  if (!unenforced.empty()) rows.push_back({"not enforced", join(unenforced, ", ")});
  if (agent.expires_at) rows.push_back({"expires", relative_time(agent.expires_at, viewer)});
}

std::string cpu_used(const Usage& usage) {
  return format_duration(static_cast<std::int64_t>(usage.cpu_seconds));
}

std::string describe_usage(const Usage& usage) {
  std::vector<std::string> parts;
  if (usage.memory_bytes) parts.push_back(memory_in_use(usage) + " memory");
  parts.push_back(cpu_used(usage) + " of CPU");
  if (usage.tasks) parts.push_back(fmt::format("{} tasks", *usage.tasks));
  return join(parts, ", ");
}

/// Returns each value that `member` has in the events of denied connections, without repeats.
std::vector<std::string> denied_values(const std::vector<LogEvent>& events,
                                       std::optional<std::string> LogEvent::*member) {
  std::vector<std::string> values;
  std::set<std::string> seen{""};
  for (const LogEvent& event : events) {
    const std::string value = (event.*member).value_or("");
    if (event.verdict == "denied" && seen.insert(value).second) values.push_back(value);
  }
  return values;
}

}  // namespace

std::string memory_in_use(const Usage& usage) {
  return usage.memory_bytes ? format_bytes(*usage.memory_bytes) : "-";
}

std::string describe_connections(const OpenConnections& open) {
  return fmt::format("{}{}, {} sent, {} received",
                     printable(net::host_and_port(open.host, open.port)),
                     open.count > 1 ? fmt::format(" ({} times)", open.count) : "",
                     format_bytes(open.bytes_sent), format_bytes(open.bytes_received));
}

std::string format_login(const Login& login, const Viewer& viewer) {
  constexpr std::size_t kLongestCommand = 100;
  std::vector<TableRow> rows;
  for (const LoginProcess& process : login.processes) {
    if (rows.size() == kMostProcessesShown) {
      rows.push_back({fmt::format("and {} more", login.processes.size() - kMostProcessesShown)});
      break;
    }
    rows.push_back({std::to_string(process.pid), process.command.substr(0, kLongestCommand)});
  }
  return fmt::format("\n  {} by {}, {}\n", login.active ? "Login" : "Left running from a login",
                     login.service == "agentuser" ? "run" : printable(login.service),
                     relative_time(login.since, viewer)) +
         format_table(rows, "    ");
}

std::string format_access(const SummaryReply& summary, const Viewer& viewer) {
  const settings::Settings settings = settings::settings_from_json(summary.settings);
  std::vector<TableRow> rows;
  std::vector<std::string> writable = summary.writable;
  if (settings.share == ShareMode::kReview && !writable.empty()) {
    writable.front() += " (a copy, until you apply its changes)";
  }
  add_paths(rows, "writes", writable, viewer);
  std::vector<std::string> readable = summary.read_only;
  readable.insert(readable.begin(), "the system's programs and libraries");
  add_paths(rows, "reads", readable, viewer);
  add_items(rows, "hidden", within_project(summary.hidden, summary.project));
  add_items(rows, "protected", within_project(summary.protected_, summary.project));
  add_history(rows, settings);
  add_items(rows, "presets", summary.presets);
  std::vector<std::string> hosts = settings.network.allow;
  // The presets' hosts are listed only in the modes that block other hosts.
  if (settings.network.mode == NetworkMode::kAllowlist ||
      settings.network.mode == NetworkMode::kAsk) {
    std::ranges::copy(summary.hosts, std::back_inserter(hosts));
  }
  add_loans(rows, settings, summary.lent.value_or(Lent()));
  add_restrictions(rows, summary, summary.enforced, settings, hosts, viewer);
  return format_table(rows, "  ");
}

std::string format_left_out(const std::optional<std::vector<LeftOut>>& groups) {
  constexpr std::size_t kMostLeftOutShown = 40;
  constexpr std::size_t kLeftOutWidth = 96;
  if (!groups) return {};
  if (groups->empty()) return "\nNothing of your set-up was left out.\n";
  std::string text = "\nLeft out:\n";
  for (const LeftOut& group : *groups) {
    std::vector<std::string> items = group.items;
    if (items.size() > kMostLeftOutShown) {
      items.resize(kMostLeftOutShown);
      items.emplace_back("and more, which status --json lists");
    }
    std::vector<std::string> lines;
    for (const std::string& item : items) {
      if (lines.empty() || lines.back().size() + item.size() > kLeftOutWidth) {
        lines.push_back("  " + printable(item));
      } else {
        lines.back() += ", " + printable(item);
      }
    }
    text += join(lines, ",\n") + "\n    " + printable(group.reason) +
            "\n    try: " + printable(group.remedy) + "\n";
  }
  return text;
}

std::string format_plan(const SummaryReply& summary) {
  std::string text = "\nSettings:\n";
  for (const auto& line : split(trim(settings::settings_to_toml(summary.settings)), '\n')) {
    text += line.empty() ? "\n" : "  " + printable(line) + "\n";
  }
  const DryRunPlan plan = summary.plan.value_or(DryRunPlan{});
  std::vector<TableRow> mounts;
  for (const auto& [kind, target, source] : plan.mounts) {
    const bool same = source.empty() || source == target;
    mounts.push_back({kind, same ? target : target + " <- " + source});
  }
  text += "\nMounts:\n" + format_table(mounts, "  ");
  for (const auto& [unit, properties] : plan.units) {
    text += "\n" + printable(unit) + ":\n";
    for (const auto& [property, value] : properties) {
      text += "  " + printable(property + "=" + value) + "\n";
    }
  }
  return text;
}

std::string format_agent_list(const std::vector<AgentRow>& agents, bool with_owners,
                              const Viewer& viewer) {
  std::vector<TableRow> rows{
      {"NAME", "OWNER", "STATE", "CPU", "MEMORY", "DISK", "LAST USED", "EXPIRES", "PROJECT"}};
  for (const AgentRow& agent : agents) {
    rows.push_back({agent.name, agent.owner, agent.state, cpu_used(agent.usage),
                    memory_in_use(agent.usage), format_bytes(agent.usage.disk_bytes.value_or(0)),
                    relative_time(agent.last_used, viewer), relative_time(agent.expires_at, viewer),
                    with_owners ? agent.project : short_path(agent.project, viewer)});
  }
  if (!with_owners) {
    for (TableRow& row : rows) row = {row[0], row[2], row[6], row[7], row[8]};
  }
  return format_table(rows);
}

std::string format_status(const StatusReply& status, const Viewer& viewer,
                          std::optional<std::size_t> waiting_changes) {
  const settings::Settings settings = settings::settings_from_json(status.settings);
  std::vector<TableRow> rows{
      {"account", fmt::format("{} (uid {}), owned by {}", status.user, status.uid, status.owner)},
      {"project", short_path(status.project, viewer)},
      {"sharing", fmt::format("{}, git {}", settings::name_of(settings.share),
                              settings::name_of(settings.files.git))}};
  if (status.fork_of) rows.push_back({"fork of", *status.fork_of});
  if (waiting_changes) {
    rows.push_back({"changes", *waiting_changes == 0
                                   ? "none"
                                   : fmt::format("{} waiting (agentuser diff {} --stat)",
                                                 *waiting_changes, status.name)});
  }
  add_history(rows, settings);
  add_paths(rows, "writable", settings.files.writable, viewer);
  add_paths(rows, "exposed", settings.files.expose, viewer);
  add_items(rows, "hidden", settings.files.hide);
  add_items(rows, "protected", settings.files.protect);
  add_loans(rows, settings, status.lent.value_or(Lent()));
  add_restrictions(rows, status, status.enforced, settings, settings.network.allow, viewer);
  if (status.packages) {
    add_items(rows, "installed", status.packages->installed);
    add_items(rows, "not reinstalled", status.packages->missing);
  }
  rows.push_back({"last used", relative_time(status.last_used, viewer)});
  if (status.state != "stopped") rows.push_back({"using", describe_usage(status.usage)});
  std::vector<std::string> ports;
  for (const PublishedPort& port : status.ports) {
    ports.push_back(fmt::format("{} is at localhost:{}", port.inside, port.outside));
  }
  add_rows(rows, "ports", ports);
  std::vector<std::string> open;
  for (const OpenConnections& some : status.connections.value_or(std::vector<OpenConnections>()))
    open.push_back(describe_connections(some));
  add_paths(rows, "connected", open, {});
  std::vector<std::string> budgets;
  for (const BudgetRow& budget : status.budgets.value_or(std::vector<BudgetRow>())) {
    budgets.push_back(fmt::format("{} of {} this {}{}; renews {}", budget.used, budget.tokens,
                                  budget.period,
                                  budget.scope == "owner" ? ", by all of the owner's agents" : "",
                                  relative_time(budget.renews_at, viewer)));
  }
  add_rows(rows, "tokens", budgets);

  std::string text = printable(status.name + ": " + status.state) + "\n" + format_table(rows, "  ");
  text += format_left_out(status.left_out);
  for (const Login& login : status.logins) text += format_login(login, viewer);
  const std::string warnings = format_warnings(status.warnings, status.flagged);
  return warnings.empty() ? text : text + "\n" + warnings;
}

std::string format_event(const LogEvent& event) {
  return fmt::format("{}  {:<10}  {}\n", format_local_time(event.time), printable(event.event),
                     printable(event.message));
}

std::string format_secrets(const std::vector<SecretRow>& secrets) {
  std::vector<TableRow> rows;
  for (const SecretRow& secret : secrets) {
    const std::string host = secret.host.value_or("");
    const std::string use =
        host.empty() ? (secret.group ? "not used, as the agent has another provider or value"
                                     : "not sent, as your provider has changed")
                     : "sent only to " + host;
    rows.push_back({secret.variable, secret.kind,
                    secret.kind == "gateway" ? "stays outside; " + use : "the agent can read it"});
    if (secret.all.value_or(false)) rows.back().back() += "; stored with --all";
    if (secret.group) rows.back().back() += "; the key of the group " + *secret.group;
  }
  return format_table(rows);
}

std::string format_warnings(const std::vector<std::string>& warnings,
                            const std::vector<std::string>& flagged) {
  return format_remarks("warning", warnings) + format_remarks("check", flagged);
}

std::vector<std::string> denied_rules(const std::vector<LogEvent>& events) {
  return denied_values(events, &LogEvent::rule);
}

std::string format_denials(const std::vector<LogEvent>& events, const std::string& allow_command) {
  constexpr std::size_t kMostRulesShown = 10;
  const auto hosts = denied_values(events, &LogEvent::host);
  if (hosts.empty()) return {};
  std::string text =
      "agentuser: the agent was denied " + format_some(hosts, kMostRulesShown) + "\n";
  auto rules = denied_rules(events);
  rules.resize(std::min(rules.size(), kMostRulesShown));
  for (const auto& rule : rules) {
    text += "  try: " + printable(allow_command + " " + shell_quote(rule)) + "\n";
  }
  // No rule would lift these, so the reason is all that there is to go on.
  std::map<std::string, std::string> reasons;
  for (const LogEvent& event : events) {
    if (event.verdict == "denied" && !event.rule && event.host && event.reason &&
        reasons.size() < kMostRulesShown)
      reasons[*event.host] = *event.reason;
  }
  for (const auto& [host, reason] : reasons) text += "  " + printable(host + ": " + reason) + "\n";
  return text;
}

}  // namespace agentuser::cli::views
