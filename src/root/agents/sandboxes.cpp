#include "root/agents/sandboxes.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "lib/base/cgroup.h"
#include "lib/base/failpoint.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/runtime_files.h"
#include "root/agents/disk_fitting.h"
#include "root/agents/gateway_control.h"
#include "root/agents/layers.h"
#include "root/agents/sandbox_inputs.h"
#include "root/agents/tree_locations.h"
#include "root/units/services.h"

namespace agentuser::root::agents {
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
  const units::AgentUnits units = record.units();
  const auto members = Cgroup(units.cgroup()).child(units.service("sandbox")).processes();
  if (std::ranges::find(members, *pid) == members.end()) return {};
  return {*pid, std::move(handle)};
}

LivePlan plan_live(const AgentPermit& permit, const Secrets& secrets,
                   const std::optional<Opaque>& tools, const std::optional<Opaque>& started) {
  return ask_planner(LiveRequest{
      permit.facts, tools, started,
      secrets.empty() ? std::nullopt : std::optional(read_local_presets()), uses_of(secrets)});
}

/// systemd says nothing when it cannot apply a limit, so the kernel is asked.
void require_limits_in_force(const units::AgentUnits& units, const LiveSettings& live) {
  for (const auto& [limits, directory] :
       {std::pair{live.limits, units.cgroup()}, {live.owner_limits, units.owner_cgroup()}}) {
    for (const auto& [limit, file] : {std::pair{limits.memory_bytes, "memory.max"},
                                      {limits.cpu_percent, "cpu.max"},
                                      {limits.tasks, "pids.max"},
                                      {limits.io_rate, "io.max"}}) {
      if (limit.required && limit.value && !Cgroup(directory).has_limit(file)) {
        throw Error("systemd did not set " + join_path(directory, file), "agentuser doctor");
      }
    }
  }
}

void write_live_files(const Record& record, const LiveSettings& live) {
  const RuntimeFiles files(record.uid);
  // These are readable by anyone who can reach them: root, and the agent through its mount.
  for (const auto& [name, contents] : live.view)
    replace_file(join_path(files.view, name), contents, 0644);
  if (live.gateway)
    replace_file(join_path(files.gateway, kGatewayConfigName), public_json(*live.gateway), 0644);
  // Only the owner's bridge has a mount of this one.
  make_directory(files.bridge, 0755);
  replace_file(join_path(files.bridge, kBridgeRulesName), live.bridge.bytes, 0644);
}

/// A start moves four processes, one after another. This spares each its wait.
void keep_cgroup_moves_quick(std::weak_ptr<void> start) {
  std::thread([start = std::move(start)] {
    for (int round = 0; round < 50 && start.use_count() != 0; ++round) {
      run_and_log(Cgroup::prepare_for_move);
      std::this_thread::sleep_for(std::chrono::milliseconds(6));
    }
  }).detach();
}

/// A unit that fails may leave its reason in a file.
void await_start(std::future<void> start, const Record& record) try {
  start.get();
} catch (const Error&) {
  if (const auto cause = read_file_if_present(RuntimeFiles(record.uid).error))
    throw from_error_reply({.message = *cause});
  throw;
}

/// Makes the owner's directory for mirrors, in one that only root can enter.
units::Unit prepare_bridge(const Record& record) {
  const std::string store = state_path(record.name, "mirrors");
  make_directory(store, 0700);
  check(::chown(store.c_str(), record.owner_uid, record.owner_gid), "give away", store);
  return units::bridge_socket_unit(record.units(), record.uid, store);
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

std::optional<Opaque> started_with(const Record& record) {
  if (state_of(record) == SandboxState::kStopped) return std::nullopt;
  auto text = read_file_if_present(RuntimeFiles(record.uid).started, kMaxMessageBytes);
  return text ? std::optional(Opaque{std::move(*text)}) : std::nullopt;
}

Sandboxes::Sandboxes(const AgentStore& store, units::Systemd& systemd, Meter& meter,
                     std::function<void(const AgentName&)> on_change)
    : store_(store), systemd_(systemd), meter_(meter), on_change_(std::move(on_change)) {}

Entry Sandboxes::admit(Agent& agent, const units::LoginName& login,
                       const std::function<bool()>& is_waiting,
                       const std::function<void()>& follow_trees) {
  {
    const auto lock = agent.lock_shared();
    const auto record = agent.record();
    require_ready(*record);
    if (const SandboxState state = state_of(*record); state != SandboxState::kStopped) {
      const AgentPermit permit = require_permit(agent);
      if (state == SandboxState::kFrozen || trees_are_known_in_place(*record, permit.facts.owner))
        return enter(*record, permit, login, is_waiting);
    }
  }
  const auto lock = agent.lock();
  require_ready(*agent.record());
  const Identity owner = require_permit(agent).facts.owner;
  // A frozen sandbox refuses the login, and a restart would thaw it.
  if (state_of(*agent.record()) != SandboxState::kFrozen &&
      !trees_are_known_in_place(*agent.record(), owner)) {
    follow_trees();
  }
  const auto record = agent.record();
  const AgentPermit permit = require_permit(agent);
  if (state_of(*record) == SandboxState::kStopped) start(*record, permit);
  return enter(*record, permit, login, is_waiting);
}

Entry Sandboxes::enter(const Record& record, const Permit& permit, const units::LoginName& login,
                       const std::function<bool()>& is_waiting) {
  const units::AgentUnits units = record.units();
  const Cgroup slice(units.cgroup());
  if (path_exists(RuntimeFiles(record.uid).frozen)) {
    throw why_frozen(record).value_or(
        Error(record.name.str() + " is frozen", "agentuser thaw " + record.name.str()));
  }
  Entry entry{find_init(record).handle, open_file(RuntimeFiles(record.uid).filter, O_RDONLY)};
  if (!entry.init)
    throw Error("the sandbox of " + record.name.str() + " has just stopped", "log in again");
  if (!is_waiting()) throw Error("the login gave up waiting");
  const units::Unit scope = units.login_unit(login);
  systemd_.start(scope);
  if (permit.host_network && !slice.child(scope.name).has_ip_filter()) {
    throw Error("systemd did not attach the IP filter to the login", "agentuser doctor");
  }
  mark_used(record.name);
  return entry;
}

std::shared_ptr<void> Sandboxes::reserve_place(const Record& record, const Permit& permit) {
  const std::scoped_lock lock(places_);
  const auto is_running = [this](const AgentPtr& other) {
    return starting_.contains(other->record()->uid) ||
           state_of(*other->record()) != SandboxState::kStopped;
  };
  if (permit.most_running &&
      std::ranges::count_if(store_.all(), is_running) >= *permit.most_running) {
    throw Error(
        "this workstation runs as many agents as the policy's workstation.running_agents allows: " +
            std::to_string(*permit.most_running),
        "stop one of yours, or wait: an idle one stops after ten minutes", ErrorKind::kDenied);
  }
  starting_.insert(record.uid);
  return {nullptr, [this, uid = record.uid](void*) {
            const std::scoped_lock again(places_);
            starting_.erase(uid);
          }};
}

void Sandboxes::start(const Record& record, const AgentPermit& permit) {
  const auto place = reserve_place(record, permit);
  keep_cgroup_moves_quick(place);
  stop(record);  // A crash may have left part of a sandbox.
  fit_disk_for_start(store_, record, permit);
  const auto workspace = workspace_of(record, record.grant);
  try {
    // systemd makes the slices while the plan is being made. Nothing runs in them yet.
    units::Unit slice = record.units().slice_unit(permit.limits, {});
    auto slices = std::async(std::launch::async, [&] {
      const std::scoped_lock lock(slices_);
      systemd_.ensure_slice(record.units().owner_slice_unit(permit.owner_limits));
      systemd_.ensure_slice(slice);
    });
    auto system = std::async(std::launch::async, [&] {
      if (permit.tools.root != RootLevel::kNone) refresh_layer_seed();
      return find_system_view(permit);
    });
    const FoundTools found = find_owner_tools(record, permit, store_.trees_besides(record.name));
    store_owner_tools(record.name, found);
    const Opaque& tools = found.tools;
    const Secrets secrets = load_secrets(record);
    auto planning =
        std::async(std::launch::async, [&] { return plan_live(permit, secrets, tools, {}); });
    const sandbox::PlanInput input =
        plan_input_for(record, permit, tools, system.get(), stored_file_facts(record.name).stored);
    const LivePlan plan = planning.get();
    const LiveSettings live = live_settings_of(permit, plan, secrets);
    workspace->before_start();

    const RuntimeFiles files(record.uid);
    make_directory(files.directory, 0700);
    make_directory(files.gateway, 0755);
    make_directory(files.view, 0755);
    meter_.begin(record);
    meter_.set_budgets(record, live.limits, live.owner_limits);
    write_live_files(record, live);
    replace_file(join_path(files.bridge, kBridgeRemotesName), found.remotes.bytes, 0644);
    slices.get();
    slice = record.units().slice_unit(live.limits, input.host.devices);
    const units::AddressRanges denied{live.denied_ranges};
    if (permit.host_network) slice.properties.emplace_back("IPAddressDeny", denied);
    if (permit.host_network || !input.host.devices.empty()) systemd_.set_properties(slice);
    // systemd takes as long to confine the gateway as init and the keeper take together.
    std::vector<std::future<void>> companions;
    if (live.gateway) {
      companions.push_back(systemd_.begin_start(
          units::gateway_unit(record.units(), record.uid, live.denied_ranges)));
    }
    auto init =
        begin_init(record, input,
                   {permit.user_namespaces, !workspace->config().uses_acls(), permit.tools.root});
    if (live.has_bridge) companions.push_back(systemd_.begin_start(prepare_bridge(record)));
    await_start(std::move(init), record);
    remove_file(files.plan);
    failpoint("init-started");
    require_limits_in_force(record.units(), live);
    // The keeper follows the policy's present defaults for what is hidden and protected.
    start_keeper(record, {permit.settings, record.grant.trees});
    for (auto& companion : companions) companion.get();
    // Init and the keeper opened the trees by path, so one may have been replaced before they did.
    if (!trees_are_known_in_place(record, permit.facts.owner) &&
        !std::ranges::all_of(locate_trees(record), &TreeLocation::in_place)) {
      throw Error("a shared directory was replaced while the sandbox started", "log in again");
    }
    await_home_files(record.name);
    replace_file(files.started, plan.started.bytes, 0600);
    remember(record.uid, live);
  } catch (const std::exception&) {
    stop(record);
    workspace->check_in_place();  // Its error says where a project went.
    throw;
  }
  mark_used(record.name);
  on_change_(record.name);
}

std::future<void> Sandboxes::begin_init(const Record& record, const sandbox::PlanInput& input,
                                        sandbox::FilterChoices filter) {
  const RuntimeFiles files(record.uid);
  replace_file(files.plan, pack(sandbox::plan_sandbox(input)).bytes, 0600);
  replace_file(files.filter, filter_for(filter), 0600);
  return systemd_.begin_start(units::sandbox_unit(record.units(), record.uid));
}

void Sandboxes::start_keeper(const Record& record, const Grant& grant) {
  const KeeperUnitFile file{keeper_config(record, grant), find_init(record).pid};
  replace_file(RuntimeFiles(record.uid).keeper, pack(file).bytes, 0600);
  await_start(systemd_.begin_start(units::keeper_unit(record.units(), record.uid)), record);
}

Update Sandboxes::update(const Record& record, const AgentPermit& permit, Occasion occasion,
                         const std::optional<Opaque>& tools) {
  const auto started = started_with(record);
  if (!started) return Update::kFollows;
  try {
    Secrets secrets = load_secrets(record);
    // The gateway of an earlier release would let a group's key be used for anything.
    if (!path_exists(RuntimeFiles(record.uid).counts))
      std::erase_if(secrets, [](const auto& secret) { return !secret.second.use.group.empty(); });
    const LivePlan plan = plan_live(permit, secrets, tools, started);
    if (!plan.must_restart) {
      if (tools) replace_file(RuntimeFiles(record.uid).started, plan.started.bytes, 0600);
      apply(record, live_settings_of(permit, plan, secrets));
      return plan.view_differs ? Update::kKeepsOldView : Update::kFollows;
    }
  } catch (const PlannerDown&) {
    // In host mode the filter also follows the workstation's addresses, which are not facts.
    if (!permit.host_network && occasion == Occasion::kRoutine && follows(record.uid, permit.facts))
      return Update::kFollows;
    stop(record);
    throw;
  } catch (const std::exception&) {
    stop(record);  // It must not run on under the old rules.
    throw;
  }
  stop(record);
  return Update::kStopped;
}

void Sandboxes::apply(const Record& record, const LiveSettings& live) {
  {
    const std::scoped_lock lock(caches_);
    const auto applied = applied_.find(record.uid);
    if (applied != applied_.end() && applied->second == live) return;
  }
  const units::AgentUnits units = record.units();
  meter_.set_budgets(record, live.limits, live.owner_limits);
  write_live_files(record, live);
  systemd_.set_properties({units.owner_slice(), units::limit_properties(live.owner_limits)});
  units::Unit limits{units.slice(), units::limit_properties(live.limits)};
  const units::UnitProperties filter{{"IPAddressDeny", units::AddressRanges{live.denied_ranges}}};
  if (!live.gateway) limits.properties.push_back(filter[0]);
  systemd_.set_properties(limits);

  if (live.has_bridge && !systemd_.is_loaded(units.socket("bridge")))
    systemd_.start(prepare_bridge(record));
  const std::string gateway = units.service("gateway");
  if (!live.gateway) {
    systemd_.stop(gateway);
  } else if (systemd_.is_loaded(gateway)) {
    systemd_.set_properties({gateway, filter});
    reload_gateway(record.uid);
  } else {
    systemd_.start(units::gateway_unit(units, record.uid, live.denied_ranges));
  }
  remember(record.uid, live);
}

void Sandboxes::without_keeper(const Record& record, const std::function<void()>& work) {
  if (state_of(record) == SandboxState::kStopped) return work();
  try {
    while_frozen(record, [&] {
      systemd_.stop(record.units().service("keeper"));
      work();
      start_keeper(record, record.grant);
    });
  } catch (const std::exception&) {
    stop(record);  // Nothing would guard the tree.
    throw;
  }
}

void Sandboxes::stop(const Record& record) {
  const bool was_running = path_exists(RuntimeFiles(record.uid).started);
  stop(record.owner_uid, record.uid, [&](bool are_final) {
    meter_.read(record);
    if (are_final) meter_.save();
  });
  if (was_running) on_change_(record.name);
}

void Sandboxes::stop(uid_t owner, uid_t agent, const std::function<void(bool)>& read_counts) {
  const units::AgentUnits units(owner, agent);
  const RuntimeFiles files(agent);
  const Cgroup slice(units.cgroup());
  if (!path_exists(files.directory) && !path_exists(slice.directory())) return;
  remove_file(files.started);
  // The CPU time goes with the slice, and the gateway counts its open connections as it ends.
  read_counts(false);
  const auto kill_logins = [&] {
    for (const auto& scope : slice.children(".scope")) slice.child(scope).kill();
  };
  // Whoever froze them did not want them to run again, not even to clean up.
  if (path_exists(files.frozen)) kill_logins();
  auto stopping = std::async(std::launch::async, [&] { systemd_.stop(units.slice()); });
  // systemd signals one process at a time, and a fork bomb can stay ahead of it. The kernel ends
  // them all at once.
  if (stopping.wait_for(std::chrono::seconds(3)) == std::future_status::timeout) kill_logins();
  stopping.get();
  read_counts(true);
  remove_tree(files.directory);
  remember(agent, std::nullopt);
  const std::scoped_lock lock(slices_);
  if (Cgroup(units.owner_cgroup()).children(".slice").empty()) systemd_.stop(units.owner_slice());
}

std::string Sandboxes::filter_for(sandbox::FilterChoices choices) {
  const std::scoped_lock lock(caches_);
  std::string& program = filters_[{choices.user_namespaces, choices.mapped, choices.root}];
  if (program.empty()) program = sandbox::compile_filter(choices);
  return program;
}

bool Sandboxes::follows(uid_t agent, const AgentFacts& facts) {
  const std::scoped_lock lock(caches_);
  return applied_.contains(agent) && applied_.at(agent).facts == pack(facts);
}

void Sandboxes::remember(uid_t agent, std::optional<LiveSettings> live) {
  const std::scoped_lock lock(caches_);
  applied_.erase(agent);
  if (live) applied_.emplace(agent, std::move(*live));
}

}  // namespace agentuser::root::agents
