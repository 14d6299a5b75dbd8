#include "owner/toolchains/find_tools.h"

#include <fmt/format.h>

#include "lib/base/agent_name.h"
#include "owner/toolchains/copies.h"
#include "owner/toolchains/git_config.h"
#include "owner/toolchains/package_indexes.h"
#include "owner/toolchains/seeds.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr char kDefaultSearchPath[] = "/usr/local/bin:/usr/bin:/bin";

/// Keeps the first of the items that have one key.
template <typename Item, typename Key = std::identity>
void drop_repeats(std::vector<Item>& items, Key key = {}) {
  std::set<std::string> seen;
  std::erase_if(items,
                [&](const Item& item) { return !seen.insert(std::invoke(key, item)).second; });
}

std::vector<std::string> untrusted_trees(const ToolsRequest& request) {
  std::vector<std::string> trees = request.untrusted;
  trees.insert(trees.end(), request.trees.begin(), request.trees.end());
  return trees;
}

class ToolFinder {
 public:
  explicit ToolFinder(const ToolsRequest& request)
      : request_(request),
        variables_{.home = request.owner.home,
                   .agent_home = AgentName(request.name).home(),
                   .project = request.trees.at(0),
                   .recorded = request.environment},
        files_(request.owner.home, untrusted_trees(request)),
        view_(files_, request),
        programs_(files_, view_,
                  presets::expand("${PATH}", variables_).value_or(kDefaultSearchPath)),
        owner_{files_, programs_, variables_},
        copier_(files_, tools_) {}

  OwnerTools find(const std::vector<presets::Preset>& presets) && {
    std::set<std::string> named;
    for (const std::string& name : request_.settings.presets.value_or(std::vector<std::string>{})) {
      named.insert(presets::find_preset(presets, name).name);
    }
    // These are copied first, so that the owner's own choice wins over a preset's file of the same
    // name.
    for (const std::string& source : request_.settings.copy) copier_.copy(source);

    const std::vector<std::string> owners_path = programs_.show_search_path();
    show_user_packages(owners_path);
    for (const presets::Preset& preset : presets) {
      const bool is_found = show_programs(preset);
      const bool is_named = named.contains(preset.name);
      if (is_found || is_named) add_toolchain(preset.toolchain);
      if (request_.settings.presets ? is_named : is_found) use(preset, is_found);
    }
    finish_path(owners_path);
    carry_git_config(owner_, tools_);
    view_.finish(tools_);
    note_exposed_credentials();
    drop_repeats(tools_.hosts);
    drop_repeats(tools_.home_files, &HomeFile::path);
    for (std::string& note : tools_.notes) note = printable(note);
    return std::move(tools_);
  }

 private:
  void note_exposed_credentials() {
    for (const std::string& path : request_.settings.expose) {
      const auto real = files_.resolve(path);
      if (!real || !view_.places().touches_key_store(real->path)) continue;
      tools_.notes.push_back(files_.abbreviated(real->path) +
                             " may hold credentials, and the agent can read it.");
    }
  }

  bool show_programs(const presets::Preset& preset) {
    bool is_found = false;
    for (const std::string& program : preset.programs) {
      const auto path = programs_.find(owner_.expanded(program));
      if (path) programs_.show(*path);
      is_found = is_found || path;
    }
    return is_found;
  }

  // What `pip install --user` put in ~/.local/bin looks for its packages under $HOME.
  void show_user_packages(const std::vector<std::string>& owners_path) {
    const auto is_user_bin = [&](const std::string& entry) {
      return files_.abbreviated(entry) == "~/.local/bin";
    };
    if (std::ranges::none_of(owners_path, is_user_bin)) return;
    for (const std::string& site :
         files_.matches(files_.home() + "/.local/lib/python*/site-packages")) {
      if (!is_printable(site) || !view_.show(site)) continue;
      tools_.home_files.push_back(
          {files_.abbreviated(site).substr(2) + "/agentuser-owner.pth", site + "\n"});
    }
  }

  void add_toolchain(const presets::Toolchain& toolchain) {
    for (const std::string& pattern : toolchain.expose) {
      for (const std::string& path : files_.matches(owner_.expanded(pattern))) view_.show(path);
    }
    for (const std::string& pattern : toolchain.hide) view_.hide(owner_.expanded(pattern));
    for (const std::string& directory : toolchain.path) {
      tools_.path.push_back(join_path(variables_.agent_home, directory));
    }
    add_variables(toolchain.env);
    for (const presets::Seed& seed : toolchain.seeds)
      tools_.home_files.push_back(make_seed(owner_, seed));
  }

  // A variable that points at something which the sandbox lacks would only break its tool.
  void add_variables(const std::map<std::string, std::string>& variables) {
    for (const auto& [name, text] : variables) {
      std::optional<std::string> value = presets::expand(text, variables_);
      if (value && value->starts_with('/') && !text.starts_with("${agent_home}") &&
          !text.starts_with("${project}")) {
        value = view_.path_inside(*value);
      }
      if (value) tools_.environment[name] = *value;
    }
  }

  void use(const presets::Preset& preset, bool is_found) {
    tools_.presets.push_back(preset.name);
    tools_.hosts.insert(tools_.hosts.end(), preset.hosts.begin(), preset.hosts.end());
    add_variables(preset.env);
    configure_package_manager(owner_, preset, request_, tools_);
    for (const auto& [target, text] : preset.copy) {
      const std::string source = owner_.expanded(text);
      if (files_.exists(source)) copier_.copy(source, target);
    }
    for (const presets::Seed& seed : preset.seeds)
      tools_.home_files.push_back(make_seed(owner_, seed));
    for (const auto& [program, commands] : preset.wrappers) {
      tools_.home_files.push_back(make_wrapper(program, commands));
      has_wrappers_ = true;
    }
    // A preset that only lists hosts is of use without its program.
    if (!is_found && !preset.programs.empty() && !preset.seeds.empty()) {
      tools_.notes.push_back(fmt::format(
          "{} is not on your PATH. Once it is, agentuser modify {} makes it visible inside.",
          preset.programs.front(), request_.name));
    }
  }

  // What the agent installs for itself comes before the owner's, as an upgrade would.
  void finish_path(const std::vector<std::string>& owners_path) {
    std::vector<std::string>& path = tools_.path;
    path.insert(path.begin(), variables_.agent_home + "/.local/bin");
    if (has_wrappers_) {
      path.insert(path.begin(),
                  fmt::format("{}/{}bin", variables_.agent_home, kGeneratedDirectory));
    }
    for (const auto& entries : {owners_path, split(kDefaultSearchPath, ':')}) {
      path.insert(path.end(), entries.begin(), entries.end());
    }
    // A symlink may have led to a name that PATH cannot hold.
    std::erase_if(path, [](const std::string& entry) { return entry.find(':') != entry.npos; });
    drop_repeats(path);
  }

  const ToolsRequest& request_;
  const presets::Variables variables_;
  const OwnerFiles files_;
  View view_;
  Programs programs_;
  const Owner owner_;
  OwnerTools tools_;
  Copier copier_;
  bool has_wrappers_ = false;
};

}  // namespace

OwnerTools find_tools(const ToolsRequest& request, const std::vector<presets::Preset>& presets) {
  return ToolFinder(request).find(presets);
}

}  // namespace agentuser::owner::toolchains
