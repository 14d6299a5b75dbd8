#include "root/agents/sandbox_inputs.h"

namespace agentuser::root::agents {
namespace {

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

Opaque find_owner_tools(const Record& record, const AgentPermit& permit,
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
  return run_job(
      {{kAsOwnerProgram, pack(request.owner).bytes, kToolchainsProgram}, std::chrono::seconds(30)},
      pack(request));
}

sandbox::PlanInput plan_input_for(const Record& record, const AgentPermit& permit,
                                  const Opaque& tools, std::optional<StoredKeeperState> stored) {
  constexpr std::size_t kMaxHostsBytes = 8U << 20U;
  const Identity& owner = permit.facts.owner;
  sandbox::HostFacts host{.etc = list_directory("/etc"),
                          .preloaded = read_file_if_present("/etc/ld.so.preload").value_or(""),
                          .tty_group = find_group("tty").value_or(sandbox::HostFacts().tty_group),
                          .owner_group = find_group_name(owner.gid).value_or(""),
                          .cgroup = record.units().cgroup()};
  if (permit.host_network)
    host.hosts = read_file_if_present("/etc/hosts", kMaxHostsBytes).value_or("");
  if (permit.gpu) host.gpu_devices = gpu_devices_of(owner);
  const auto workspace = workspace_of(record, record.grant);
  return {.name = record.name,
          .owner = owner,
          .agent = workspace->config().agent,
          .host_network = permit.host_network,
          .memory_limit = permit.limits.memory_bytes.value,
          .trees = workspace->mounts(),
          .private_copies = workspace->config().copies_path(),
          .expose = record.grant.expose,
          .expose_roots = permit.expose_roots,
          .view = ask_planner(
              ViewRequest{record.name.str(), tools, std::move(stored), workspace->copied_tree()}),
          .host = std::move(host)};
}

}  // namespace agentuser::root::agents
