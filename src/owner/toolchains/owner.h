#pragma once

#include "lib/presets/expansion.h"
#include "owner/toolchains/home_bundle.h"
#include "owner/toolchains/programs.h"

namespace agentuser::owner::toolchains {

/// What the readers of an owner's configuration know about that owner.
struct Owner {
  const OwnerFiles& files;
  const presets::Variables& variables;
  const ToolsRequest& request;

  /// As a preset's text is expanded, but an unset variable gives "".
  [[nodiscard]] std::string expanded(std::string_view text) const {
    return presets::expand(text, variables).value_or("");
  }
  /// A recorded variable, or "".
  [[nodiscard]] std::string variable(const std::string& name) const {
    const auto found = variables.recorded.find(name);
    return found == variables.recorded.end() ? "" : found->second;
  }
  /// Whether the agent's settings give this variable a value.
  [[nodiscard]] bool gives(const std::string& name) const {
    return std::ranges::count(request.settings.given_variables, name) != 0;
  }
  /// Spells out a leading "~", "$HOME" or "${HOME}".
  [[nodiscard]] std::string with_home(const std::string& path) const {
    for (const std::string_view home : {"~/", "$HOME/", "${HOME}/"}) {
      if (path.starts_with(home)) return join_path(variables.home, path.substr(home.size()));
    }
    return path;
  }
};

/// What the sandbox is to get.
struct Carried {
  OwnerTools& tools;
  View& view;
  Programs& programs;
  HomeBundle& home;
  Omissions left_out;
  /// The owner's files from which their agent programs take certificates.
  std::set<std::string> certificates;
  LentRemotes remotes;
};

}  // namespace agentuser::owner::toolchains
