#include "agents/sandboxes.h"

#include <fcntl.h>

#include <algorithm>

#include "agents/review_store.h"
#include "agents/sandbox_inputs.h"
#include "base/files.h"
#include "base/text.h"
#include "network/gateway_unit.h"
#include "sandbox/runtime_files.h"

namespace agentuser {
namespace {

struct InitProcess {
  pid_t pid = 0;
  Fd handle;
};

InitProcess find_init(const Record& record) {
  const auto text = read_file_if_present(RuntimeFiles(record.uid).pid);
  const auto pid = parse_integer<pid_t>(trim(text.value_or("")));
  if (!pid) return {};
  Fd handle = open_process(*pid);
  // Checked after opening, so the handle cannot be that of a later process with the same number.
  const AgentUnits units = record.units();
  const auto members = Cgroup(units.cgroup()).child(units.service("sandbox")).processes();
  if (std::ranges::find(members, *pid) == members.end()) return {};
  return {*pid, std::move(handle)};
}

Unit keeper_unit_for(const Record& record, const Settings& settings) {
  Share share = share_of(record, record.grant);
  share.settings = settings;
  return record.units().service_unit(
      "keeper", prepare_keeper(share, RuntimeFiles(record.uid).directory, find_init(record).pid));
}

Unit gateway_unit_for(const Record& record, const GatewayConfig& config) {
  return record.units().service_unit("gateway",
                                     gateway_unit(RuntimeFiles(record.uid).gateway, config));
}

/// systemd says nothing when it cannot apply a limit, so the kernel is asked.
void require_limits_in_force(const AgentUnits& units, const LiveSettings& live) {
  for (const auto& [limits, directory] :
       {std::pair{live.limits, units.cgroup()}, {live.owner_limits, units.owner_cgroup()}}) {
    for (const auto& [limit, file] : {std::pair{limits.memory_bytes, "memory.max"},
                                      {limits.cpu_percent, "cpu.max"},
                                      {limits.tasks, "pids.max"}}) {
      if (limit.required && limit.value && !Cgroup(directory).number(file)) {
        throw Error("systemd did not set " + join_path(directory, file), "agentuser doctor");
      }
    }
  }
}

/// In the mark of a sandbox that the daemon froze for its own work, and not at the owner's wish.
constexpr char kPauseMark[] = "pause";

// Only the logins are frozen. The gateway and the keeper go on, so a changed rule acts at once.
void freeze_logins(const Record& record) {
  const Cgroup slice(record.units().cgroup());
  const auto scopes = login_scopes(record);
  for (const auto& scope : scopes) slice.child(scope).set_frozen(true);
  for (const auto& scope : scopes) slice.child(scope).await_frozen();
}

void write_live_files(const Record& record, const LiveSettings& live) {
  const RuntimeFiles files(record.uid);
  // Readable by anyone who can reach them: root, and the agent through its mount.
  for (const auto& [name, contents] : live.view)
    replace_file(join_path(files.view, name), contents, 0644);
  if (live.gateway) write_gateway_config(files.gateway, *live.gateway);
}

}  // namespace

SandboxState state_of(const Record& record) {
  if (!path_exists(RuntimeFiles(record.uid).started) || !find_init(record).handle)
    return SandboxState::kStopped;
  return path_exists(RuntimeFiles(record.uid).frozen) ? SandboxState::kFrozen
                                                      : SandboxState::kRunning;
}

std::vector<std::string> login_scopes(const Record& record) {
  const Cgroup slice(record.units().cgroup());
  auto scopes = slice.children(".scope");
  std::erase_if(scopes, [&](const std::string& scope) {
    return slice.child(scope).count("cgroup.events", "populated") == 0;
  });
  return scopes;
}

Sandboxes::Sandboxes(const Registry& registry, Systemd& systemd,
                     std::function<void(const AgentName&)> on_change)
    : registry_(registry), systemd_(systemd), on_change_(std::move(on_change)) {}

Entry Sandboxes::admit(Agent& agent, const LoginName& login,
                       const std::function<bool()>& is_waiting) {
  {
    const auto lock = agent.lock_shared();
    const auto record = agent.record();
    require_ready(*record);
    if (state_of(*record) != SandboxState::kStopped)
      return enter(*record, terms_of(*record), login, is_waiting);
  }
  const auto lock = agent.lock();
  const auto record = agent.record();
  require_ready(*record);
  const Terms terms = terms_of(*record);
  if (state_of(*record) == SandboxState::kStopped) start(*record, terms);
  return enter(*record, terms, login, is_waiting);
}

Entry Sandboxes::enter(const Record& record, const Terms& terms, const LoginName& login,
                       const std::function<bool()>& is_waiting) {
  const AgentUnits units = record.units();
  const Cgroup slice(units.cgroup());
  if (path_exists(RuntimeFiles(record.uid).frozen))
    throw Error(record.name.str() + " is frozen", "agentuser thaw " + record.name.str());
  Entry entry{find_init(record).handle, open_file(RuntimeFiles(record.uid).filter, O_RDONLY)};
  if (!entry.init)
    throw Error("the sandbox of " + record.name.str() + " has just stopped", "log in again");
  if (!is_waiting()) throw Error("the login gave up waiting");
  const Unit scope = units.login_unit(login);
  systemd_.start({scope});
  if (terms.settings.network.mode == NetworkMode::kHost &&
      !slice.child(scope.name).has_ip_filter()) {
    throw Error("systemd did not attach the IP filter to the login", "agentuser doctor");
  }
  mark_used(record.name);
  return entry;
}

void Sandboxes::start(const Record& record, const Terms& terms) {
  stop(record);  // Whatever a crash left.
  try {
    const Survey survey = survey_for(record, terms, registry_.trees_besides(record.name));
    const Started started = started_with(record, terms, survey);
    const LiveSettings live = live_settings_of(record, terms, started);
    PlanInput input = plan_input_for(record, terms, survey);
    input.covers = recorded_covers(share_of(record, record.grant));

    if (terms.settings.share == ShareMode::kReview) prepare_changes(record);

    const RuntimeFiles files(record.uid);
    make_directory(files.directory, 0700);
    make_directory(files.gateway, 0755);
    make_directory(files.view, 0755);
    write_live_files(record, live);
    Unit slice = record.units().slice_unit(live.limits, input.host.gpu_devices);
    slice.properties.emplace_back(
        "IPAddressDeny",
        AddressRanges{live.gateway ? std::vector<std::string>{} : live.denied_ranges});
    {
      const std::scoped_lock lock(slices_);
      systemd_.ensure_slice(record.units().owner_slice_unit(live.owner_limits));
      systemd_.ensure_slice(slice);
    }
    start_init(record, terms, input);
    require_limits_in_force(record.units(), live);
    std::vector<Unit> companions{keeper_unit_for(record, terms.settings)};
    if (live.gateway) companions.push_back(gateway_unit_for(record, *live.gateway));
    systemd_.start(companions);
    save_started(record.uid, started);
    remember(record.uid, live);
  } catch (const std::exception&) {
    stop(record);
    check_trees_in_place(share_of(record, record.grant));  // It can say where a project went.
    throw;
  }
  mark_used(record.name);
  on_change_(record.name);
}

void Sandboxes::start_init(const Record& record, const Terms& terms, const PlanInput& input) {
  const RuntimeFiles files(record.uid);
  replace_file(files.plan, dump_json(plan_to_json(plan_sandbox(input))), 0600);
  replace_file(files.filter, filter_for(terms.settings), 0600);
  try {
    systemd_.start({record.units().sandbox_unit(files.pid)});
  } catch (const Error&) {
    const auto lines = split(read_file_if_present(files.error).value_or(""), '\n');
    if (lines.size() == 2) throw Error(lines[0], lines[1]);
    throw;
  }
  remove_file(files.plan);
}

bool Sandboxes::update(const Record& record, const Terms& terms) {
  const auto started = load_started(record.uid);
  if (!started || state_of(record) == SandboxState::kStopped) return true;
  try {
    if (!must_restart(*started, terms)) {
      apply(record, live_settings_of(record, terms, *started));
      return true;
    }
  } catch (const std::exception&) {
    stop(record);  // It must not run on under the old rules.
    throw;
  }
  stop(record);
  return false;
}

void Sandboxes::apply(const Record& record, const LiveSettings& live) {
  {
    const std::scoped_lock lock(caches_);
    const auto applied = applied_.find(record.uid);
    if (applied != applied_.end() && applied->second == live) return;
  }
  const AgentUnits units = record.units();
  write_live_files(record, live);
  systemd_.set_properties({units.owner_slice(), limit_properties(live.owner_limits)});
  Unit limits{units.slice(), limit_properties(live.limits)};
  const UnitProperties filter{{"IPAddressDeny", AddressRanges{live.denied_ranges}}};
  if (!live.gateway) limits.properties.push_back(filter[0]);
  systemd_.set_properties(limits);

  const std::string gateway = units.service("gateway");
  if (!live.gateway) {
    systemd_.stop(gateway);
  } else if (systemd_.is_loaded(gateway)) {
    systemd_.set_properties({gateway, filter});
    reload_gateway(record.uid);
  } else {
    systemd_.start({gateway_unit_for(record, *live.gateway)});
  }
  remember(record.uid, live);
}

void Sandboxes::without_keeper(const Record& record, const std::function<void()>& work) {
  if (state_of(record) == SandboxState::kStopped) return work();
  try {
    while_frozen(record, [&] {
      systemd_.stop(record.units().service("keeper"));
      work();
      systemd_.start({keeper_unit_for(record, record.grant.settings)});
    });
  } catch (const std::exception&) {
    stop(record);  // Nothing would guard the tree.
    throw;
  }
}

void Sandboxes::while_frozen(const Record& record, const std::function<void()>& work) {
  const SandboxState state = state_of(record);
  // An earlier freeze may have been cut short.
  if (state == SandboxState::kFrozen) freeze_logins(record);
  if (state != SandboxState::kRunning) return work();
  try {
    replace_file(RuntimeFiles(record.uid).frozen, kPauseMark, 0600);
    freeze_logins(record);
    work();
  } catch (const std::exception&) {
    set_frozen(record, false);
    throw;
  }
  set_frozen(record, false);
}

void Sandboxes::end_abandoned_pause(const Record& record) {
  if (record.phase == Phase::kReady &&
      read_file_if_present(RuntimeFiles(record.uid).frozen) == kPauseMark) {
    set_frozen(record, false);
  }
}

void Sandboxes::set_frozen(const Record& record, bool frozen) {
  if (state_of(record) == SandboxState::kStopped) return;
  const std::string mark = RuntimeFiles(record.uid).frozen;
  if (frozen) {
    replace_file(mark, "", 0600);
    freeze_logins(record);
  } else {
    const Cgroup slice(record.units().cgroup());
    for (const auto& scope : login_scopes(record)) slice.child(scope).set_frozen(false);
    remove_file(mark);
  }
  on_change_(record.name);
}

void Sandboxes::stop(const Record& record) {
  const bool was_running = path_exists(RuntimeFiles(record.uid).started);
  stop(record.owner_uid, record.uid);
  if (was_running) on_change_(record.name);
}

void Sandboxes::stop(uid_t owner, uid_t agent) {
  const AgentUnits units(owner, agent);
  const RuntimeFiles files(agent);
  const Cgroup slice(units.cgroup());
  if (!path_exists(files.directory) && !path_exists(slice.directory())) return;
  remove_file(files.started);
  if (path_exists(files.frozen)) {
    // Whoever froze them did not want them to run again, not even to clean up.
    for (const auto& scope : slice.children(".scope")) slice.child(scope).kill();
  }
  systemd_.stop(units.slice());
  remove_tree(files.directory);
  remember(agent, std::nullopt);
  const std::scoped_lock lock(slices_);
  if (Cgroup(units.owner_cgroup()).children(".slice").empty()) systemd_.stop(units.owner_slice());
}

std::string Sandboxes::filter_for(const Settings& settings) {
  const FilterChoices choices{settings.user_namespaces, settings.share != ShareMode::kAcl};
  const std::scoped_lock lock(caches_);
  std::string& program = filters_[{choices.user_namespaces, choices.mapped}];
  if (program.empty()) program = compile_filter(choices);
  return program;
}

void Sandboxes::remember(uid_t agent, std::optional<LiveSettings> live) {
  const std::scoped_lock lock(caches_);
  applied_.erase(agent);
  if (live) applied_.emplace(agent, std::move(*live));
}

}  // namespace agentuser
