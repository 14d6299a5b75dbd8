#pragma once

#include "lib/presets/expansion.h"
#include "owner/toolchains/programs.h"

namespace agentuser::owner::toolchains {

/// Generated files live here, in the agent's home, and are renewed at each start.
inline constexpr std::string_view kGeneratedDirectory = ".agentuser/";

/// What the readers of an owner's configuration know about that owner.
struct Owner {
  const OwnerFiles& files;
  const Programs& programs;
  const presets::Variables& variables;

  /// As a preset's text is expanded, but an unset variable gives "".
  [[nodiscard]] std::string expanded(std::string_view text) const {
    return presets::expand(text, variables).value_or("");
  }
  [[nodiscard]] std::string read(std::string_view path) const {
    return files.read_text(expanded(path));
  }
};

/// Adds a generated file, and returns its path inside.
inline std::string add_generated_file(const Owner& owner, std::string_view name,
                                      std::string contents, OwnerTools& tools) {
  const std::string path = std::string(kGeneratedDirectory).append(name);
  tools.home_files.push_back({.path = path, .contents = std::move(contents), .replace = true});
  return join_path(owner.variables.agent_home, path);
}

}  // namespace agentuser::owner::toolchains
