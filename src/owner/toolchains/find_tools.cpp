#include "owner/toolchains/find_tools.h"

#include <fmt/format.h>

#include <filesystem>

#include "lib/base/agent_name.h"
#include "lib/base/locations.h"
#include "owner/toolchains/git_config.h"
#include "owner/toolchains/instructions.h"
#include "owner/toolchains/named_files.h"
#include "owner/toolchains/providers.h"
#include "owner/toolchains/seeds.h"
#include "owner/toolchains/shell_variables.h"
#include "owner/toolchains/sign_in_script.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr char kDefaultSearchPath[] = "/usr/local/bin:/usr/bin:/bin";
constexpr std::size_t kMaxFilesInNote = 5;

void drop_repeats(std::vector<std::string>& items) {
  std::set<std::string> seen;
  std::erase_if(items, [&](const std::string& item) { return !seen.insert(item).second; });
}

std::vector<std::string> untrusted_trees(const ToolsRequest& request) {
  std::vector<std::string> trees = request.untrusted;
  trees.insert(trees.end(), request.trees.begin(), request.trees.end());
  return trees;
}

OwnerTools previous_tools(const ToolsRequest& request) try {
  return request.previous.bytes.empty() ? OwnerTools() : unpack<OwnerTools>(request.previous.bytes);
} catch (const Error&) {
  return {};  // Another release stored them.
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
        left_out_{tools_.left_out, request.name},
        view_(files_, request, left_out_),
        programs_(files_, view_,
                  presets::expand("${PATH}", variables_).value_or(kDefaultSearchPath)),
        home_(files_, view_.places(), left_out_),
        owner_{files_, variables_, request},
        carried_{tools_, view_, programs_, home_, left_out_, {}, {}} {}

  FoundTools find(const std::vector<presets::Preset>& presets) {
    std::set<std::string> named;
    for (const std::string& name : request_.settings.presets.value_or(std::vector<std::string>{})) {
      named.insert(presets::find_preset(presets, name).name);
    }
    // These are copied first, so that the owner's own choice wins over a preset's file of the same
    // name.
    for (const std::string& source : request_.settings.copy) {
      const std::string name = files_.abbreviated(source);
      home_.copy(source, name.starts_with("~/") ? name.substr(2) : base_name(source));
    }

    const std::vector<std::string> owners_path = programs_.show_search_path();
    show_user_packages(owners_path);
    for (const presets::Preset& preset : presets) {
      const bool is_found = show_programs(preset);
      const bool is_named = named.contains(preset.name);
      const bool is_used = request_.settings.presets ? is_named : is_found;
      if (is_found || is_named) add_toolchain(preset, is_used);
      if (is_used) use(preset, is_found);
    }
    choose_shell(owner_, carried_);
    carry_variables(owner_, carried_);
    carry_git_config(owner_, carried_);
    find_providers(owner_, carried_, presets);
    finish_path(owners_path);
    view_.hide_history();
    view_.finish(tools_);
    drop_repeats(tools_.hosts);
    std::optional<Opaque> home_files = home_.finish(previous_tools(request_), tools_);
    leave_out(tools_.left_out, tools_.withheld);
    note_shared_credentials();
    drop_repeats(tools_.notes);
    for (std::string& note : tools_.notes) note = printable(note);
    return {pack(tools_), std::move(home_files), pack(carried_.remotes)};
  }

 private:
  /// Whether a file in the directory is among those that were left out for a credential.
  [[nodiscard]] bool holds_withheld(const std::string& directory) const {
    const auto is_there = [&](const std::string& item) {
      const std::size_t start = std::min(item.find("~/"), item.size());
      const auto real =
          files_.resolve(owner_.with_home(item.substr(start, item.find(": ") - start)));
      return real && is_within(real->path, directory);
    };
    return std::ranges::any_of(tools_.left_out, [&](const LeftOut& group) {
      return group.reason.starts_with("may hold a credential") &&
             std::ranges::any_of(group.items, is_there);
    });
  }

  void note_shared_credentials() {
    for (const std::string& path : request_.settings.expose) {
      const auto real = files_.resolve(path);
      if (!real || !(view_.places().touches_key_store(real->path) || holds_withheld(real->path)))
        continue;
      tools_.notes.push_back(files_.abbreviated(real->path) +
                             " may hold credentials, and the agent can read it.");
    }
    std::vector<std::string> copied = tools_.copied_credentials;
    if (copied.empty()) return;
    if (copied.size() > kMaxFilesInNote) {
      copied.resize(kMaxFilesInNote);
      copied.push_back(
          fmt::format("and {} more", tools_.copied_credentials.size() - kMaxFilesInNote));
    }
    tools_.notes.push_back("files.copy gives the agent what may be credentials or history: " +
                           join(copied, ", ") + ".");
  }

  bool show_programs(const presets::Preset& preset) {
    bool is_found = std::ranges::any_of(preset.directories, [&](const std::string& directory) {
      return files_.exists(owner_.expanded(directory));
    });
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
      home_.add({files_.abbreviated(site).substr(2) + "/agentuser-owner.pth", site + "\n"});
    }
  }

  // A package manager's settings come along even if its preset is not in use, because some of them
  // protect the owner. Only its hosts depend on that.
  void add_toolchain(const presets::Preset& preset, bool is_used) {
    const presets::Toolchain& toolchain = preset.toolchain;
    for (const std::string& pattern : toolchain.expose) {
      for (const std::string& path : files_.matches(owner_.expanded(pattern))) view_.show(path);
    }
    for (const std::string& pattern : toolchain.hide) view_.hide(owner_.expanded(pattern));
    for (std::size_t index = 0; index < toolchain.downloads.size(); ++index) {
      add_downloads(owner_.expanded(toolchain.downloads[index]),
                    index == 0 ? preset.name : fmt::format("{}-{}", preset.name, index));
    }
    for (const std::string& directory : toolchain.path) {
      tools_.path.push_back(join_path(variables_.agent_home, directory));
    }
    add_variables(toolchain.env);
    for (const auto& [target, source] : toolchain.copy)
      home_.carry(owner_.expanded(source), target);
    PackageIndexes indexes;
    for (const presets::Seed& seed : toolchain.seeds) add_seed(owner_, carried_, seed, &indexes);
    configure_package_manager(owner_, carried_, preset.registry, indexes);
    indexes.name_credentials(preset, left_out_);
    if (is_used) indexes.allow(preset, request_, tools_);
  }

  void add_downloads(const std::string& directory, const std::string& name) {
    if (!view_.add_downloads(directory, name)) return;
    // Locks and other bookkeeping have hidden names, and the agent keeps its own.
    for (const std::string& entry : files_.list(directory)) {
      const std::string path = join_path(directory, entry);
      const auto real = files_.resolve(path);
      if (entry.starts_with('.') || !real || !is_directory(path) || !view_.show(real->path))
        continue;
      if (std::filesystem::is_symlink(path))
        home_.add(
            {fmt::format("{}/{}/{}", kStoresDirectory, name, entry), real->path, Renewal::kLink});
    }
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
    for (const auto& [target, text] : preset.copy) {
      const std::string source = owner_.expanded(text);
      if (files_.exists(source)) home_.copy(source, target);
    }
    // The set-up comes before the settings, which name files in it.
    for (const presets::Setup& setup : preset.setups) add_setup(owner_, carried_, setup);
    if (preset.instructions) add_instructions(owner_, carried_, *preset.instructions);
    for (const presets::Seed& seed : preset.seeds) add_seed(owner_, carried_, seed, nullptr);
    std::map<std::string, std::string> wrappers = preset.wrappers;
    if (const auto& sign_in = preset.sign_in) {
      const bool is_shared = request_.settings.shares_sign_in;
      std::string& commands = wrappers[sign_in->command.front()];
      commands = with_sign_in(preset.name, *sign_in, commands, is_shared);
      if (is_shared) tools_.sign_ins.push_back(preset.name);
      tools_.sign_in_addresses.insert(tools_.sign_in_addresses.end(), sign_in->addresses.begin(),
                                      sign_in->addresses.end());
    }
    for (const auto& [program, commands] : wrappers) {
      home_.add(make_wrapper(program, commands));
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
  OwnerTools tools_;
  const Omissions left_out_;
  View view_;
  Programs programs_;
  HomeBundle home_;
  const Owner owner_;
  Carried carried_;
  bool has_wrappers_ = false;
};

}  // namespace

FoundTools find_tools(const ToolsRequest& request, const std::vector<presets::Preset>& presets) {
  return ToolFinder(request).find(presets);
}

}  // namespace agentuser::owner::toolchains
