#include "root/agents/sandbox_inputs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/system_paths.h"
#include "lib/protocol/runtime_files.h"
#include "root/accounts/disk.h"
#include "root/agents/secrets.h"
#include "root/agents/sign_ins.h"

namespace agentuser::root::agents {
namespace {

constexpr char kToolsEntry[] = "tools";
constexpr char kHomeFilesEntry[] = "home-files";

Opaque read_stored(const std::string& path) {
  return {read_file_if_present(path, kMaxMessageBytes).value_or("")};
}

FoundTools run_toolchains(const ToolsRequest& request) {
  const Job job{{kAsOwnerProgram, pack(request.owner).bytes, kToolchainsProgram},
                std::chrono::seconds(30)};
  return unpack<FoundTools>(run_job(job, pack(request)).bytes);
}

/// Only what the owner may open, so their groups decide. Render nodes compute but cannot reach a
/// screen.
std::vector<std::string> gpu_devices_of(const Identity& owner) {
  std::vector<std::string> devices{"/dev/kfd"};
  for (const auto& [directory, prefix] :
       {std::pair{"/dev", "nvidia"}, {"/dev/nvidia-caps", "nvidia-cap"}, {"/dev/dri", "renderD"}}) {
    for (const auto& name : list_directory(directory)) {
      if (name.starts_with(prefix)) devices.push_back(join_path(directory, name));
    }
  }
  const FileCredentials credentials(owner);
  std::erase_if(devices, [](const std::string& path) {
    struct stat status {};
    return ::lstat(path.c_str(), &status) < 0 || !S_ISCHR(status.st_mode) ||
           ::faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) < 0;
  });
  return devices;
}

}  // namespace

FoundTools find_owner_tools(const Record& record, const AgentPermit& permit,
                            const std::vector<OtherTree>& others) {
  ToolsRequest request{.name = record.name.str(),
                       .owner = permit.facts.owner,
                       .environment = record.environment,
                       .settings = permit.tools,
                       .expose_roots = permit.expose_roots,
                       .local_presets = read_local_presets()};
  for (const auto& tree : record.grant.trees) request.trees.push_back(tree.path);
  request.untrusted = request.trees;
  for (const auto& other : others) request.untrusted.push_back(other.tree.path);
  // Until an agent has been created, its name may be another person's.
  if (record.phase == Phase::kReady && path_exists(state_path(record.name, kHomeFilesEntry)))
    request.previous = stored_owner_tools(record.name);
  for (const auto& secret : load_secrets(record)) request.secret_names.push_back(secret.first);
  struct stat mark {};
  if (record.phase == Phase::kReady && !path_exists(RuntimeFiles(record.uid).started) &&
      ::stat(keeper_config(record, record.grant).unsettled_path().c_str(), &mark) == 0) {
    request.unjudged_since = mark.st_mtim.tv_sec;
  }
  // In `mapped`, a remote that another agent has written in this project looks like the owner's
  // until that agent's keeper has marked it.
  for (const auto& other : others) {
    const std::string theirs = state_path(AgentName(other.agent), "sharing/unsettled");
    if (other.mode == ShareMode::kMapped && other.tree.path == record.project() &&
        ::stat(theirs.c_str(), &mark) == 0) {
      request.unjudged_since = std::min(request.unjudged_since.value_or(INT64_MAX), mark.st_mtime);
    }
  }
  return run_toolchains(request);
}

Opaque find_owner_providers(const Identity& owner, std::map<std::string, std::string> environment,
                            std::vector<std::string> untrusted) {
  return run_toolchains({.name = "name",
                         .owner = owner,
                         .environment = std::move(environment),
                         .settings = {.presets = std::vector<std::string>()},
                         .trees = {"/nonexistent"},
                         .untrusted = std::move(untrusted),
                         .local_presets = read_local_presets()})
      .tools;
}

void store_owner_tools(const AgentName& name, const FoundTools& found) {
  const std::string tools = state_path(name, kToolsEntry);
  run_and_log([&] {
    if (found.home_files) {
      remove_file(tools);  // After a crash, their stamp must not vouch for other home files.
      replace_file(state_path(name, kHomeFilesEntry), found.home_files->bytes, 0600);
    }
    if (found.tools != read_stored(tools)) replace_file(tools, found.tools.bytes, 0600);
  });
}

void await_home_files(const AgentName& name) {
  // Only agentuser-home has the file, and it ends itself after 20 seconds. No login has begun, so
  // nothing of the agent's can hold it up.
  const Fd file(::open(state_path(name, kHomeFilesEntry).c_str(), O_RDONLY | O_CLOEXEC));
  if (file) check(TEMP_FAILURE_RETRY(::flock(file.get(), LOCK_EX)), "wait for the agent's home");
}

Opaque stored_owner_tools(const AgentName& name) {
  return read_stored(state_path(name, kToolsEntry));
}

Opaque stored_system_survey() { return read_stored(kSystemSurveyFile); }

std::vector<sandbox::SystemEntry> find_system_view(const AgentPermit& permit) {
  const SystemView view =
      ask_planner(SystemViewRequest{stored_system_survey(), permit.tools.system_expose});
  if (view.survey) {
    static std::mutex writing;
    const std::scoped_lock lock(writing);
    run_and_log([&] { replace_file(kSystemSurveyFile, view.survey->bytes, 0600); });
  }
  std::vector<sandbox::SystemEntry> entries;
  const FileCredentials credentials(permit.facts.owner);
  for (const std::string& path : view.paths) {
    struct stat status {};
    if (!may_show_from_system(path) || ::lstat(path.c_str(), &status) < 0) continue;
    std::error_code gone;
    entries.push_back({path, status.st_mode,
                       S_ISLNK(status.st_mode) ? std::filesystem::read_symlink(path, gone) : ""});
  }
  return entries;
}

sandbox::PlanInput plan_input_for(const Record& record, const AgentPermit& permit,
                                  const Opaque& tools, std::vector<sandbox::SystemEntry> system,
                                  std::optional<StoredKeeperState> stored) {
  constexpr std::size_t kMaxHostsBytes = 8U << 20U;
  const Identity& owner = permit.facts.owner;
  sandbox::HostFacts host{.etc = list_directory("/etc"),
                          .system = std::move(system),
                          .preloaded = read_file_if_present("/etc/ld.so.preload").value_or(""),
                          .tty_group = find_group("tty").value_or(sandbox::HostFacts().tty_group),
                          .owner_group = find_group_name(owner.gid).value_or(""),
                          .cgroup = record.units().cgroup()};
  if (permit.host_network)
    host.hosts = read_file_if_present("/etc/hosts", kMaxHostsBytes).value_or("");
  if (permit.gpu) host.devices = gpu_devices_of(owner);
  // An engine connects its containers through this. In `host` it would reach the workstation's
  // taps.
  if (permit.tools.root == RootLevel::kContainers && !permit.host_network &&
      path_exists("/dev/net/tun"))
    host.devices.emplace_back("/dev/net/tun");
  std::optional<LayerPlan> layer;
  if (permit.tools.root != RootLevel::kNone) {
    layer = {record.private_ids.value_or(0), state_path(record.name, accounts::kLayerEntry),
             permit.tools.system_expose};
  }
  host.sign_ins_directory = sign_ins_directory(owner.uid, owner.name);
  // A sign-in's files are the owner's, so it is not for a root that can make them setuid, or give
  // them real root's capabilities.
  const bool endangers_sign_ins = layer && (permit.tools.root == RootLevel::kContainers ||
                                            permit.user_namespaces || owner.uid == 0);
  if (permit.tools.shares_sign_in && !endangers_sign_ins)
    host.sign_ins = list_directory(host.sign_ins_directory);
  const auto workspace = workspace_of(record, record.grant);
  return {.name = record.name,
          .owner = owner,
          .agent = workspace->config().agent,
          .host_network = permit.host_network,
          .memory_limit = permit.limits.memory_bytes.value,
          .trees = workspace->mounts(),
          .private_copies = workspace->config().copies_path(),
          .home_files = state_path(record.name, kHomeFilesEntry),
          .expose = record.grant.expose,
          .expose_roots = permit.expose_roots,
          .view = ask_planner(
              ViewRequest{record.name.str(), tools, std::move(stored), workspace->copied_tree()}),
          .host = std::move(host),
          .layer = std::move(layer)};
}

}  // namespace agentuser::root::agents
