#include "root/daemon/observations.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/cgroup.h"
#include "root/accounts/disk.h"
#include "root/agents/sandbox_inputs.h"
#include "root/agents/sandboxes.h"
#include "root/agents/sign_ins.h"

namespace agentuser::root::daemon {
namespace {

std::optional<std::string> formatted(std::optional<Time> time) {
  return time ? std::optional(format_time(*time)) : std::nullopt;
}

Usage usage_of(const agents::Record& record) {
  const Cgroup slice(record.units().cgroup());
  if (!path_exists(slice.directory())) return {0U, 0, 0U};
  return {slice.number("memory.current"),
          static_cast<double>(slice.count("cpu.stat", "usage_usec")) / 1e6,
          slice.number("pids.current")};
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

std::optional<RunningFacts> running_facts(const agents::Record& record, const Permit& permit) {
  auto started = agents::started_with(record);
  if (!started) return std::nullopt;
  const Cgroup slice(record.units().cgroup());
  return RunningFacts{
      std::move(*started),
      slice.child(record.units().service("keeper")).count("cgroup.events", "populated") == 1,
      {slice.has_limit("memory.max"), slice.has_limit("cpu.max"), slice.has_limit("pids.max"),
       slice.child(record.units().service("gateway")).has_ip_filter(),
       accounts::Disk(record.name, record.uid).limit() == permit.limits.disk_bytes.value,
       slice.has_limit("io.max")}};
}

}  // namespace

AgentRow agent_row(const agents::Record& record, std::optional<Time> expires) {
  constexpr std::array kStateNames{"stopped", "running", "frozen"};
  return {.name = record.name.str(),
          .user = record.name.user(),
          .uid = record.uid,
          .owner = record.owner_name,
          .project = record.project(),
          .state = kStateNames.at(static_cast<std::size_t>(agents::state_of(record))),
          .last_used = formatted(agents::last_used(record.name)),
          .expires_at = formatted(expires),
          .usage = usage_of(record),
          .fork_of = record.fork_of};
}

std::vector<Login> logins_of(const agents::Record& record) {
  constexpr std::size_t kMaxListedProcesses = 100;
  std::vector<Login> logins;
  for (const auto& scope : agents::login_scopes(record)) {
    const auto name = units::parse_login_name(scope);
    if (!name) continue;
    auto members = Cgroup(record.units().cgroup()).child(scope).processes();
    Login login{scope, name->service, format_time(Time(std::chrono::seconds(name->since_seconds))),
                std::erase(members, name->leader) > 0};
    members.resize(std::min(members.size(), kMaxListedProcesses));
    for (const pid_t pid : members) login.processes.push_back({pid, command_of(pid)});
    logins.push_back(std::move(login));
  }
  return logins;
}

ReportFacts report_facts(const agents::Record& record, const agents::AgentPermit& permit) {
  ReportFacts facts{.row = agent_row(record, permit.expires),
                    .settings = permit.settings,
                    .enforceable = permit.facts.enforceable,
                    .running = running_facts(record, permit),
                    .secrets = agents::uses_of(agents::load_secrets(record)),
                    .tools = agents::stored_owner_tools(record.name),
                    .survey = agents::stored_system_survey(),
                    .system_expose = permit.tools.system_expose};
  facts.sign_ins = list_directory(agents::sign_ins_directory(record.owner_uid, record.owner_name));
  // A report has to work when a preset is broken, and then says less about keys.
  if (!facts.secrets.empty()) run_and_log([&] { facts.local_presets = read_local_presets(); });
  return facts;
}

}  // namespace agentuser::root::daemon
