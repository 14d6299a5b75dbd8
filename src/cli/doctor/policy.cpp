#include "cli/doctor/policy.h"

#include "lib/base/cgroup.h"
#include "lib/base/credentials.h"
#include "lib/base/files.h"
#include "lib/presets/preset.h"
#include "lib/settings/policy.h"
#include "lib/settings/settings_json.h"

namespace agentuser::cli::doctor {
namespace {

using Findings = std::vector<Finding>;

std::vector<std::string> strings_at_pointer(const Json& document, const char* pointer) {
  const Json value = document.value(Json::json_pointer(pointer), Json());
  return value.is_array() ? value.get<std::vector<std::string>>() : std::vector<std::string>{};
}

void check_defaults(const settings::Policy& policy, Findings& findings) {
  try {
    const auto presets = presets::load_presets(read_local_presets());
    presets::key_routes_of(presets);
    for (const auto& name : strings_at_pointer(policy.defaults, "/presets"))
      presets::find_preset(presets, name);
  } catch (const Error& error) {
    findings.push_back({"presets", Health::kFailed, error.what(),
                        "correct that preset, or defaults.presets in the policy"});
  }
  for (const char* list : {"/files/expose", "/files/writable"}) {
    for (const auto& path : strings_at_pointer(policy.defaults, list)) {
      if (path.starts_with('~') || path_exists(path)) continue;
      findings.push_back({"defaults", Health::kWarning,
                          path + " is shared by default but is missing here, so create would fail",
                          "make it, or take it out of [defaults.files]"});
    }
  }
}

/// A missing cgroup controller is a failure only if `is_installed`, because a file that is not
/// installed may be meant for another machine.
void check_ceiling(const Json& ceiling, bool is_installed, Findings& findings) {
  const auto lifetime = settings::duration_of(ceiling.value("lifetime", Json("never")));
  if (lifetime && *lifetime < std::chrono::days(1)) {
    findings.push_back({"ceiling", Health::kWarning,
                        "every agent that is older than " +
                            ceiling.at("lifetime").get<std::string>() + " is destroyed",
                        "check the unit of lifetime"});
  }
  for (const char* list : {"/project_roots", "/expose_roots"}) {
    for (const auto& root : strings_at_pointer(ceiling, list)) {
      if (root.find('*') == std::string::npos) continue;
      findings.push_back({"ceiling", Health::kWarning, "the * in " + root + " is not a wildcard",
                          "name a directory that holds them all"});
    }
  }
  const Cgroup top("/sys/fs/cgroup");
  for (const auto& [key, controller] :
       {std::pair{"memory", "memory"}, {"cpu", "cpu"}, {"tasks", "pids"}, {"io", "io"}}) {
    if (ceiling.value(key, Json("unlimited")) == "unlimited" || top.has_controller(controller)) {
      continue;
    }
    findings.push_back(
        {"ceiling", is_installed ? Health::kFailed : Health::kWarning,
         std::string(key) + " cannot be limited here, so no agent under that ceiling runs",
         std::string("enable the cgroup controller ") + controller + ", or take out the key"});
  }
}

Findings examine_policy(const std::function<settings::Policy()>& read, bool is_installed) try {
  const settings::Policy policy = read();
  Findings findings{{"policy", Health::kOk,
                     policy.files.empty() ? "there is no policy, so the defaults apply"
                                          : "valid: " + join(policy.files, ", ")}};
  check_defaults(policy, findings);
  check_ceiling(policy.ceiling, is_installed, findings);
  for (const auto& [group, ceiling] : policy.group_ceilings) {
    check_ceiling(ceiling, is_installed, findings);
    if (find_group(group)) continue;
    findings.push_back({"groups", Health::kWarning,
                        "there is no group " + group + " here, so its ceiling applies to nobody",
                        "check its spelling and letter case"});
  }
  return findings;
} catch (const Error& error) {
  return {failure_from("policy", error, "man agentuser-policy")};
}

}  // namespace

Findings examine_policy_file(const std::string& path) {
  return examine_policy([&path] { return settings::read_policy_file(path); }, false);
}

Findings examine_installed_policy() {
  Findings findings =
      examine_policy([] { return settings::parse_policy(read_policy_files()); }, true);
  if (findings.front().health == Health::kFailed) return findings;
  const std::string drop_ins = join_path(kConfigDirectory, "policy.d");
  for (const auto& name : list_directory(drop_ins)) {
    if (name.starts_with('.') || to_lower(name).ends_with(".toml")) continue;
    findings.push_back({"policy.d", Health::kWarning, join_path(drop_ins, name) + " is ignored",
                        "if it should count, end its name with .toml"});
  }
  return findings;
}

}  // namespace agentuser::cli::doctor
