#include "planner/sandbox_start.h"

#include "lib/base/files.h"
#include "lib/settings/document.h"

namespace agentuser::planner {

SandboxStart parse_sandbox_start(const Opaque& text) {
  return decode_json<SandboxStart>(
      parse_json(text.bytes, "the record of the sandbox's start", kMaxMessageBytes),
      Strings::kPlain);
}

bool must_restart(const SandboxStart& start, const settings::Settings& wanted,
                  const settings::Ceiling& ceiling) {
  const settings::Settings was = settings::settings_from_json(start.settings);
  const auto lost_its_root = [&](const std::string& path) {
    return is_within_any(path, start.expose_roots) && !is_within_any(path, ceiling.expose_roots);
  };
  // A disk limit is set at a start. Its owner may wait for that, but the policy does not.
  const bool has_too_much_disk =
      ceiling.limits.disk_bytes.value &&
      was.limits.disk_bytes.value.value_or(UINT64_MAX) > ceiling.limits.disk_bytes.value;
  // The gateway of an earlier release counts no tokens.
  const bool cannot_count = wanted.limits.tokens && !start.settings.at("limits").contains("tokens");
  return (was.network.mode == NetworkMode::kHost) != (wanted.network.mode == NetworkMode::kHost) ||
         has_too_much_disk || cannot_count || (was.gpu && !ceiling.gpu) ||
         (was.user_namespaces && !ceiling.user_namespaces) || was.root > wanted.root ||
         (was.shares_sign_in && !wanted.shares_sign_in) ||
         std::ranges::any_of(start.exposed, lost_its_root);
}

bool shows_withdrawn_path(const SandboxStart& start,
                          const std::vector<std::string>& system_expose) {
  return start.system_expose && !std::ranges::all_of(*start.system_expose, [&](const auto& path) {
           return is_within_any(path, system_expose);
         });
}

bool view_differs(const settings::Settings& started, const settings::Settings& wanted) {
  return started.presets != wanted.presets || started.files != wanted.files ||
         started.user_namespaces != wanted.user_namespaces || started.gpu != wanted.gpu ||
         started.root != wanted.root || started.shell != wanted.shell ||
         started.shares_sign_in != wanted.shares_sign_in ||
         started.limits.disk_bytes.value != wanted.limits.disk_bytes.value;
}

}  // namespace agentuser::planner
