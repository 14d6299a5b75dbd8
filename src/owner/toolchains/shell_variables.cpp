#include "owner/toolchains/shell_variables.h"

#include "lib/base/credential_text.h"
#include "lib/presets/variables.h"
#include "owner/toolchains/named_files.h"
#include "owner/toolchains/settings_filter.h"

namespace agentuser::owner::toolchains {
namespace {

using presets::VariableKind;

std::optional<std::string> search_path(Carried& carried, const std::string& name,
                                       const std::string& value) {
  const bool is_for_libraries = name.ends_with("LIBRARY_PATH") || name == "LD_RUN_PATH";
  std::vector<std::string> entries;
  for (const std::string& entry : split(value, ':')) {
    // TeX and Java have endings that stand for everything below a directory.
    const std::string path = entry.substr(0, entry.find_last_not_of("/*") + 1);
    if (!path.starts_with('/') || carried.view.works_inside(path)) {
      entries.push_back(entry);
      continue;
    }
    if (is_for_libraries) {
      carried.programs.show_libraries(path);
    } else {
      carried.view.show(path);
    }
    if (const auto inside = carried.view.path_inside(path))
      entries.push_back(*inside + entry.substr(path.size()));
  }
  return entries.empty() ? std::nullopt : std::optional(join(entries, ":"));
}

std::optional<std::string> setting(Carried& carried, const std::string& name,
                                   const std::string& value) {
  for (const std::string& word : words(value)) {
    if (const auto url = parse_index_url(word); url && url->is_secret) {
      carried.left_out.credential_in_variable(name);
      return std::nullopt;
    }
    for (const std::string& path : split(word, ':')) {
      if (!is_normal_path(path) || carried.view.works_inside(path)) continue;
      carried.programs.show(path);
      carried.programs.show_if_installation(path);
      if (carried.view.path_inside(path)) continue;
      carried.left_out.to_expose(name, "names a path that the agent cannot see");
      return std::nullopt;
    }
  }
  return value;
}

void name_held_back(Carried& carried, const std::string& name, VariableKind kind) {
  if (names_proxy(name)) {
    carried.left_out.proxy(name);
  } else if (kind != VariableKind::kUnknown || is_secret_name(name)) {
    carried.left_out.credential_in_variable(name);
  } else {
    carried.left_out.to_set(name, "is a variable that may be private");
  }
}

}  // namespace

void carry_variables(const Owner& owner, Carried& carried) {
  // The record may be older than the present rules.
  for (const auto& [name, value] : presets::variables_to_record(owner.variables.recorded)) {
    const VariableKind kind = presets::kind_of_variable(name);
    if (kind == VariableKind::kLocating || owner.gives(name) ||
        carried.tools.environment.contains(name))
      continue;
    std::optional<std::string> inside;
    if (value.empty()) {
      name_held_back(carried, name, kind);
    } else if (kind == VariableKind::kCertificates) {
      inside = carry_certificates(owner, carried, name, value);
    } else if (kind == VariableKind::kSearchPath) {
      inside = search_path(carried, name, value);
    } else {
      inside = setting(carried, name, value);
    }
    if (inside) carried.tools.environment[name] = *inside;
  }
}

void choose_shell(const Owner& owner, Carried& carried) {
  const std::string& chosen = owner.request.settings.shell;
  const std::string wanted = chosen.empty() ? owner.variable("SHELL") : chosen;
  if (wanted.empty() || base_name(wanted) == "nologin" || base_name(wanted) == "false") return;
  auto path = carried.programs.find(wanted);
  if (!path && !wanted.starts_with('/')) path = carried.programs.find("/usr/bin/" + wanted);
  if (path) carried.programs.show(*path);
  const auto inside = path ? carried.view.path_inside(*path) : std::nullopt;
  if (!inside) {
    carried.left_out.add("the shell " + wanted,
                         "is not a program that the agent can see, so it has bash",
                         "agentuser modify " + owner.request.name + " --set shell=NAME");
    return;
  }
  carried.tools.environment["SHELL"] = *inside;
  // With no file of its own, zsh begins by asking questions.
  if (base_name(*inside) == "zsh") carried.home.add({".zshrc", "", Renewal::kOnce});
}

}  // namespace agentuser::owner::toolchains
