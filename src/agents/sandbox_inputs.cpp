#include "agents/sandbox_inputs.h"

#include <fcntl.h>
#include <unistd.h>

#include "accounts/account.h"
#include "agents/review_store.h"
#include "base/files.h"

namespace agentuser {
namespace {

std::vector<std::string> tree_paths(const Record& record) {
  std::vector<std::string> paths;
  paths.reserve(record.grant.trees.size());
  for (const auto& tree : record.grant.trees) paths.push_back(tree.path);
  return paths;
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

Survey survey_for(const Record& record, const Terms& terms, const std::vector<OtherTree>& others) {
  SurveyRequest request{.name = record.name,
                        .owner = terms.owner,
                        .environment = record.environment,
                        .settings = terms.settings,
                        .trees = tree_paths(record),
                        .untrusted = tree_paths(record),
                        .expose_roots = terms.ceiling.expose_roots};
  for (const auto& other : others) request.untrusted.push_back(other.tree.path);
  return run_survey(request);
}

PlanInput plan_input_for(const Record& record, const Terms& terms, Survey survey) {
  constexpr std::size_t kMaxHostsBytes = 8U << 20U;
  HostFacts host{.etc = list_directory("/etc"),
                 .tty_group = find_group("tty").value_or(HostFacts().tty_group),
                 .owner_group = find_group_name(terms.owner.gid).value_or(""),
                 .cgroup = record.units().cgroup()};
  if (terms.settings.network.mode == NetworkMode::kHost) {
    host.hosts = read_file_if_present("/etc/hosts", kMaxHostsBytes).value_or("");
  }
  if (terms.settings.gpu) host.gpu_devices = gpu_devices_of(terms.owner);
  return {.name = record.name,
          .owner = terms.owner,
          .agent = agent_identity(record.name, record.uid),
          .settings = terms.settings,
          .trees = tree_paths(record),
          .changes = changes_directory(record.name),
          .expose = record.grant.expose,
          .expose_roots = terms.ceiling.expose_roots,
          .survey = std::move(survey),
          .host = std::move(host)};
}

}  // namespace agentuser
