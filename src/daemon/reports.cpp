#include "daemon/reports.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "agents/sandbox_inputs.h"
#include "agents/secrets.h"
#include "base/files.h"
#include "base/text.h"
#include "network/gateway_unit.h"
#include "network/host_rule.h"
#include "sandbox/runtime_files.h"
#include "settings/document.h"
#include "sharing/patterns.h"

namespace agentuser {
namespace {

using Sentences = std::vector<std::string>;

Json time_or_null(std::optional<Time> time) { return time ? Json(format_time(*time)) : Json(); }

Json usage_of(const Record& record) {
  const Cgroup slice(record.units().cgroup());
  const auto number = [&](const char* file) {
    const auto value = slice.number(file);
    return value ? Json(*value) : path_exists(slice.directory()) ? Json() : Json(0);
  };
  return {{"memory_bytes", number("memory.current")},
          {"cpu_seconds", static_cast<double>(slice.count("cpu.stat", "usage_usec")) / 1e6},
          {"tasks", number("pids.current")}};
}

/// The agent chose this text. It is cut short and escaped, and nothing is read into it.
std::string command_of(pid_t pid) {
  std::array<char, 256> text{};
  const Fd file(
      ::open(("/proc/" + std::to_string(pid) + "/cmdline").c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = file ? ::read(file.get(), text.data(), text.size()) : 0;
  std::ranges::replace(text, '\0', ' ');
  return printable(trim({text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}));
}

Json logins_of(const Record& record) {
  constexpr std::size_t kMaxListedProcesses = 100;
  Json logins = Json::array();
  for (const auto& scope : login_scopes(record)) {
    const auto login = parse_login_name(scope);
    if (!login) continue;
    auto members = Cgroup(record.units().cgroup()).child(scope).processes();
    const bool active = std::erase(members, login->leader) > 0;
    members.resize(std::min(members.size(), kMaxListedProcesses));
    Json processes = Json::array();
    for (const pid_t pid : members)
      processes.push_back({{"pid", pid}, {"command", command_of(pid)}});
    logins.push_back({{"scope", scope},
                      {"service", login->service},
                      {"active", active},
                      {"processes", processes},
                      {"since", format_time(Time(std::chrono::seconds(login->since_seconds)))}});
  }
  return logins;
}

/// For a running sandbox this is read from the kernel; for a stopped one, it is what a start would
/// give.
Json enforced_for(const Record& record, const Settings& settings) {
  const Enforceable can = probe_enforceable();
  const Cgroup slice(record.units().cgroup());
  const auto started =
      state_of(record) == SandboxState::kStopped ? std::nullopt : load_started(record.uid);
  const Settings& view = started ? started->settings : settings;
  const NetworkMode mode = settings.network.mode;
  const bool is_kept =
      !started ||
      slice.child(record.units().service("keeper")).count("cgroup.events", "populated") == 1;
  const bool covers_hold = is_kept && !view.user_namespaces;
  Json enforced{{"files", true},       {"processes", true},
                {"seccomp", true},     {"network", mode != NetworkMode::kHost || can.ip_filter},
                {"hide", covers_hold}, {"protect", covers_hold}};
  if (view.files.git != GitMode::kOpen) enforced["git"] = covers_hold;
  if (mode != NetworkMode::kNone) {
    enforced["ip_filter"] = started && has_gateway(mode)
                                ? slice.child(record.units().service("gateway")).has_ip_filter()
                                : can.ip_filter;
  }
  const auto add_limit = [&](const char* name, const Limit& limit, bool available,
                             const char* file) {
    if (limit.value) enforced[name] = started ? slice.number(file).has_value() : available;
  };
  add_limit("memory", settings.limits.memory_bytes, can.memory, "memory.max");
  add_limit("cpu", settings.limits.cpu_percent, can.cpu, "cpu.max");
  add_limit("tasks", settings.limits.tasks, can.tasks, "pids.max");
  return enforced;
}

Sentences warnings_for(const Record& record, const Settings& settings, const Json& enforced) {
  Sentences warnings;
  Sentences limits;
  for (const char* limit : {"memory", "cpu", "tasks"}) {
    if (!enforced.value(limit, true)) limits.emplace_back(limit);
  }
  if (!limits.empty()) {
    warnings.push_back("This machine does not enforce the limit on " + join(limits, " and ") +
                       ": see agentuser doctor.");
  }
  if (!enforced.value("hide", true)) {
    warnings.emplace_back(
        settings.user_namespaces
            ? "With user_namespaces, the agent may get past hidden and protected files, git's too."
            : "Until its next start, the agent may get past hidden and protected files, git's "
              "too.");
  }
  if (settings.network.mode == NetworkMode::kHost) {
    warnings.emplace_back(
        "In host mode the agent reaches every service on the workstation's loopback, and its "
        "abstract sockets.");
  }
  if (!has_gateway(settings.network.mode)) {
    const Secrets secrets = load_secrets(record.name);
    for (const auto& route : secrets.empty() ? std::vector<KeyRoute>{} : key_routes()) {
      if (secrets.contains(route.variable))
        warnings.push_back(route.variable +
                           " is not used, because this network mode has no gateway to add it.");
    }
  }
  return warnings;
}

void append(Sentences& to, const Sentences& more) { to.insert(to.end(), more.begin(), more.end()); }

/// Runs `step`, and turns its failure into a warning: status has to work when something is wrong.
void or_warn(Sentences& warnings, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    warnings.push_back(
        printable(error.what()) +
        (error.next_step().empty() ? "" : " (try: " + printable(error.next_step()) + ")"));
  }
}

/// A mistyped pattern would otherwise leave a secret open without a word.
Sentences idle_pattern_warnings(const Outcome& outcome) {
  const auto& trees = outcome.proposal.record.grant.trees;
  Sentences covered = outcome.report.hidden;
  append(covered, outcome.report.read_only);
  const auto is_idle = [&](const std::string& text) {
    const PathPatterns pattern(patterns_in(trees, {text}));
    return !text.starts_with('!') && std::ranges::none_of(covered, [&](const std::string& path) {
      return std::ranges::any_of(trees, [&](const SharedTree& tree) {
        return path.starts_with(tree.path + "/") &&
               pattern.match(path.c_str() + tree.path.size() + 1, true).has_value();
      });
    });
  };
  Sentences warnings;
  for (const std::string list : {"hide", "protect"}) {
    const Json::json_pointer key("/files/" + list);
    const Sentences defaults = outcome.proposal.terms.policy.defaults.value(key, Sentences{});
    for (const auto& text : outcome.proposal.record.document.value(key, Sentences{})) {
      if (std::ranges::count(defaults, text) != 0 || !is_idle(text)) continue;
      warnings.push_back("No file matches '" + printable(text) + "' of files." + list +
                         " at present. Give one pattern at a time, from the top of the project.");
    }
  }
  return warnings;
}

Json plan_report(const Proposal& proposal) {
  const PlanInput input = plan_input_for(proposal.record, proposal.terms, proposal.survey);
  Json mounts = Json::array();
  for (const auto& mount : plan_sandbox(input).mounts) {
    const bool is_bind = mount.kind == MountKind::kSystem || mount.kind == MountKind::kOwner;
    const std::string_view kind = !is_bind                            ? name_of(mount.kind)
                                  : !mount.writable                   ? "read-only"
                                  : mount.mapping == Mapping::kAlways ? "mapped"
                                                                      : "writable";
    if (mount.kind == MountKind::kSystem && mount.optional && !path_exists(mount.source)) continue;
    mounts.push_back({{"kind", kind},
                      {"target", mount.target},
                      {"source", mount.kind == MountKind::kFile ? "" : mount.source}});
  }
  const AgentUnits units = proposal.record.units();
  Json properties = Json::object();
  for (const Unit& unit : {units.owner_slice_unit(proposal.terms.ceiling.limits),
                           units.slice_unit(proposal.terms.settings.limits, input.host.gpu_devices),
                           units.sandbox_unit(RuntimeFiles(proposal.record.uid).pid)}) {
    for (const auto& [name, value] : unit.properties) properties[unit.name][name] = to_text(value);
  }
  return {{"mounts", mounts}, {"units", properties}};
}

}  // namespace

Json list_row(const Record& record) {
  constexpr std::array kStateNames{"stopped", "running", "frozen"};
  return {{"name", record.name.str()},
          {"user", record.name.user()},
          {"uid", record.uid},
          {"owner", record.owner_name},
          {"project", record.project()},
          {"state", kStateNames.at(static_cast<std::size_t>(state_of(record)))},
          {"last_used", time_or_null(last_used(record.name))},
          {"expires_at", time_or_null(expiry_of(record, lifetime_for(record)))},
          {"usage", usage_of(record)}};
}

Json status_report(const Record& record) {
  Sentences warnings;
  Settings settings = record.grant.settings;
  SharingReport shared;
  const Share share = share_of(record, record.grant);
  or_warn(warnings, [&] { require_ready(record); });
  or_warn(warnings, [&] { settings = terms_of(record).settings; });
  or_warn(warnings, [&] { check_trees_in_place(share); });
  or_warn(warnings, [&] { shared = read_report(share); });
  const Json enforced = enforced_for(record, settings);
  append(warnings, warnings_for(record, settings, enforced));
  append(warnings, shared.warnings);

  Json ports = Json::array();
  if (state_of(record) != SandboxState::kStopped) {
    const auto started = load_started(record.uid);
    if (started && view_differs(started->settings, settings)) {
      warnings.push_back("The sandbox runs with its earlier view until: agentuser stop " +
                         record.name.str());
    }
    for (const auto& port : published_ports(record.uid))
      ports.push_back({{"inside", port.inside}, {"outside", port.outside}});
  }
  Json report = list_row(record);
  report.update({{"settings", settings_to_json(settings)},
                 {"enforced", enforced},
                 {"logins", logins_of(record)},
                 {"ports", ports},
                 {"warnings", warnings},
                 {"flagged", shared.flagged}});
  return report;
}

Json brief_report(const Record& record) {
  return {{"project", record.project()},
          {"settings", settings_to_json(record.grant.settings)},
          {"flagged", read_report(share_of(record, record.grant)).flagged}};
}

Json summary_report(const Outcome& outcome, bool with_plan) {
  const auto& [record, terms, survey] = outcome.proposal;
  Sentences writable;
  for (const auto& tree : record.grant.trees) writable.push_back(tree.path);
  Sentences read_only = record.grant.expose;
  append(read_only, survey.expose);
  const Json enforced = enforced_for(record, terms.settings);
  Sentences warnings = warnings_for(record, terms.settings, enforced);
  append(warnings, outcome.report.warnings);
  // A dry run has not looked through the files.
  if (!with_plan) append(warnings, idle_pattern_warnings(outcome));

  Json summary = list_row(record);
  summary.update({{"created", outcome.created},
                  {"settings", settings_to_json(terms.settings)},
                  {"presets", survey.presets},
                  {"writable", writable},
                  {"read_only", read_only},
                  {"hidden", outcome.report.hidden},
                  {"protected", outcome.report.read_only},
                  {"hosts", survey.hosts},
                  {"enforced", enforced},
                  {"notes", survey.notes},
                  {"warnings", warnings}});
  if (with_plan) summary["plan"] = plan_report(outcome.proposal);
  return summary;
}

Json sharing_report(const SharingReport& report) {
  return {{"warnings", report.warnings}, {"flagged", report.flagged}};
}

Json log_report(const EventPage& page) {
  Json events = Json::array();
  for (const auto& [microseconds, event] : page.events) {
    Json row = Json::object();
    for (const auto& [name, value] : event.fields) {
      const bool numeric = name == "port" || name == "count" || name == "pid" ||
                           name == "published" || name.starts_with("bytes");
      const auto number = numeric ? parse_integer<std::uint64_t>(value) : std::nullopt;
      row[name] = number ? Json(*number) : Json(value);
    }
    row.update({{"time", format_time(Time(std::chrono::microseconds(microseconds)))},
                {"event", event.kind},
                {"message", event.message}});
    events.push_back(std::move(row));
  }
  return {{"events", events}, {"cursor", page.cursor}};
}

std::vector<std::string> allow_warnings(const std::string& rule, const Terms& terms) {
  Sentences warnings;
  if (terms.settings.network.mode == NetworkMode::kNone)
    warnings.emplace_back("The network mode is none, so the rule has no effect.");
  const HostRule allowed = HostRule::parse(rule);
  const auto is_beaten_by = [&](const std::string& text) {
    const HostRule denied = HostRule::parse(text);
    const bool same_host =
        allowed.range() ? denied.range() == allowed.range() : denied.matches(split(rule, ':')[0]);
    return same_host && (!allowed.port() || denied.denies_port(*allowed.port()));
  };
  for (const auto& text : terms.settings.network.deny) {
    if (is_beaten_by(text))
      warnings.push_back("The deny rule " + text +
                         " still comes first. `modify --set network.deny=...` replaces that list.");
  }
  for (const auto& text : terms.ceiling.deny) {
    if (is_beaten_by(text))
      warnings.push_back(text + " stays denied by " + terms.ceiling.source("deny") + ".");
  }
  return warnings;
}

}  // namespace agentuser
