#include "owner/history/protection.h"

#include "lib/base/wildcards.h"
#include "lib/protocol/bridge.h"
#include "owner/git/repository_layout.h"
#include "owner/history/guarded_paths.h"
#include "owner/settings/setting_rules.h"

namespace agentuser::owner::history {
namespace {

/// The bridge would lend the owner's credentials for a remote that has no mark.
bool is_harmless_config(const std::string& text, bool may_be_lent) {
  const auto config = git::parse_git_config(text);
  return config && std::ranges::all_of(*config, [&](const git::GitSetting& setting) {
           if (setting.key == kAgentsRemoteKey) return true;
           const bool is_remote =
               matches_any(setting.key, std::array{"remote.*url", "submodule.*.url"}) &&
               setting.value.value_or("").find(':') != std::string::npos;
           return git::is_inert(setting) &&
                  (!may_be_lent || !is_remote ||
                   std::ranges::count(*config, git::GitSetting{kAgentsRemoteKey, setting.value}));
         });
}

class Protection {
 public:
  Protection(Store& store, const tree::Trees& trees, Repositories& repositories, const Plan& plan)
      : store_(store),
        trees_(trees),
        repositories_(repositories),
        plan_(plan),
        guards_git_(store.number(kGuardsGitFact) != 0),
        guarded_(store) {}

  bool forbids(const std::string& path, const Move& move) {
    if (!move.acts() || !move.to.exists()) return false;
    if (guards_git_ && !move.from.exists() && completes_unsafe_repository(path)) return true;
    return !move.to.is_vouched && !move.to.is_directory() && would_run(path, move.to);
  }

 private:
  std::optional<std::string> text_of(const Version& version) {
    return version.kind == Kind::kFile ? store_.contents().read(version.contents, kSmallFileLimit)
                                       : std::nullopt;
  }

  bool would_run(const std::string& path, const Version& version) {
    const auto around = guards_git_ ? repositories_.around(path) : std::vector<std::string>();
    if (std::ranges::any_of(around, [&](const std::string& repository) {
          return controls_git(repository, path, version);
        })) {
      return true;
    }
    if (guards_git_ && to_lower(base_name(path)) == ".git") return true;
    // In a repository's own directory, the rules above decide.
    const bool is_gits = !around.empty() && base_name(around.back()) == ".git";
    return is_guarded(path, version, is_gits ? around.back() : "/") || is_setting(path, version);
  }

  /// A symlink on the way to a guarded path would bring that path with it.
  [[nodiscard]] bool is_guarded(const std::string& path, const Version& version,
                                const std::string& below) const {
    if (version.kind == Kind::kSymlink &&
        guarded_.all().lower_bound(path + '/') != guarded_.all().lower_bound(path + '0')) {
      return true;
    }
    for (std::string above = path; above != below && above != "/"; above = parent_path(above)) {
      const bool is_judged = below != "/" &&
                             std::ranges::count(git::kControlEntries, base_name(above)) != 0 &&
                             repositories_.around(above).front() == parent_path(above);
      if (guarded_.all().contains(above) && !is_judged) return true;
    }
    return false;
  }

  bool is_setting(const std::string& path, const Version& version) {
    if (!settings_) settings_.emplace(read_local_presets());
    const char* relative = path.c_str() + trees_.containing(path)->path.size() + 1;
    const settings::SettingKind kind = settings_->kind_of(relative);
    if (version.kind == Kind::kSymlink && settings_->is_setting_directory(relative)) return true;
    if (kind != settings::SettingKind::kByFrontMatter) return kind != settings::SettingKind::kNone;
    const auto text = text_of(version);
    return !text || settings_->has_program_key(*text);
  }

  bool controls_git(const std::string& repository, const std::string& path,
                    const Version& version) {
    const std::string inner = to_lower(path.substr(repository.size() + 1));
    const std::string first = inner.substr(0, inner.find('/'));
    const bool is_control = std::ranges::count(git::kControlEntries, first) != 0;
    if (version.kind == Kind::kSymlink) {
      return is_control || base_name(repository) == ".git" ||
             std::ranges::count(std::array{"head", "objects", "refs", "modules", "worktrees",
                                           "rebase-merge", "sequencer"},
                                first) != 0;
    }
    if (first == "objects" && inner.ends_with("alternates")) return true;
    const auto* sequencer = std::ranges::find_if(
        git::kSequencerFiles, [&](const git::SequencerFile& file) { return inner == file.path; });
    if (!is_control && sequencer == git::kSequencerFiles.end()) return false;
    if (first == git::kHooksDirectory && inner.ends_with(".sample")) return false;

    const auto text = text_of(version);
    if (!text || first == git::kCommonDirFile) return true;
    if (!is_control) return sequencer->runs_a_program(*text);
    if (first == git::kHooksDirectory) return !git::is_inert_hook(*text);
    const std::string& project = trees_.all().front().path;
    return !is_harmless_config(
        *text, is_within(repository, project + "/.git") || !is_within(repository, project));
  }

  /// The agent can leave a configuration in a directory that is no repository, where the keeper
  /// does not judge it, and have an undo bring back the entry that was missing.
  bool completes_unsafe_repository(const std::string& path) {
    const std::string directory = parent_path(path);
    const bool is_landmark = std::ranges::any_of(git::kLandmarks, [&](std::string_view name) {
      return to_lower(name) == to_lower(base_name(path));
    });
    const auto around = is_landmark ? repositories_.around(path) : std::vector<std::string>();
    if (around.empty() || around[0] != directory) return false;

    std::vector<std::string> controls(git::kControlEntries.begin(), git::kControlEntries.end());
    const auto hooks = trees_.open_file(join_path(directory, git::kHooksDirectory));
    if (hooks && hooks->is_directory()) {
      const Fd listing = hooks->reopen();
      if (!listing) return true;
      for (const tree::ListedName& hook : tree::list_names(listing.get()))
        controls.push_back(join_path(git::kHooksDirectory, hook.name));
    }
    return std::ranges::any_of(controls, [&](const std::string& name) {
      const std::string control = join_path(directory, name);
      const auto planned = plan_.find(control);
      if (planned != plan_.end() && planned->second.acts() && !planned->second.to.exists())
        return false;
      const Version now = observe_path(store_, trees_, control);
      return now.exists() && !now.is_directory() && !guarded_.vouch_for(control, now) &&
             controls_git(directory, control, now);
    });
  }

  Store& store_;
  const tree::Trees& trees_;
  Repositories& repositories_;
  const Plan& plan_;
  bool guards_git_;
  GuardedPaths guarded_;
  std::optional<settings::SettingRules> settings_;
};

}  // namespace

void hold_what_would_run(Store& store, const tree::Trees& trees, Repositories& repositories,
                         Plan& plan) {
  Protection protection(store, trees, repositories, plan);
  for (auto& [path, move] : plan) {
    try {
      if (protection.forbids(path, move)) move.hold = Hold::kProtected;
    } catch (const SystemError&) {
      move.hold = Hold::kFailed;
    }
  }
}

}  // namespace agentuser::owner::history
