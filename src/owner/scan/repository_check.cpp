#include "owner/scan/repository_check.h"

#include "lib/base/symlinks.h"
#include "owner/git/repository_layout.h"

namespace agentuser::owner::scan {
namespace {

/// This is git's own limit.
constexpr int kMaxIncludeDepth = 10;
/// The agent's git makes the `exec` lines of a rebase harmless whenever it saves them. Those that
/// an editor wrote are left for this long, so that git can read them first.
constexpr std::chrono::milliseconds kRebaseGrace{500};

bool is_include(const std::string& key) {
  return key == "include.path" || (key.starts_with("includeif.") && key.ends_with(".path"));
}

}  // namespace

void RepositoryCheck::check_layout(const std::string& path, bool is_linked) {
  if (const auto found = judge_.resolve_and_open(join_path(path, git::kCommonDirFile))) {
    const auto text = git::read_control_file(found->second);
    const bool usual = is_linked && text && (git::git_path_in(*text) == "../.." || text->empty());
    if (usual || judge_.keep_or_move_aside(found->first, found->second)) {
      repository_.covers.push_back({found->first});
    }
  }
  if (!is_linked) return;
  const auto back = judge_.resolve_and_open(path + "/gitdir");
  if (!back) return;
  repository_.covers.push_back({back->first});
  const auto checkout = resolve_path(
      git::relative_to(path, git::git_path_in(git::read_control_file(back->second).value_or(""))));
  if (checkout && context_.trees.containing(*checkout) == nullptr) {
    // Its checkout looks deleted from inside, so `git worktree prune` would remove its index.
    repository_.covers.push_back({path});
    // `git gc` would stop on a reflog that it can read but not lock.
    if (judge_.resolve_and_open(path + "/logs"))
      repository_.covers.push_back({path + "/logs", CoverKind::kHide});
  }
}

void RepositoryCheck::check_config(const std::string& path, const tree::Inode& directory,
                                   int depth) {
  const auto real = judge_.resolve(path);
  if (!real || depth > kMaxIncludeDepth) return;
  const bool inside = context_.trees.containing(*real) != nullptr;
  if (inside && depth > 0) repository_.control_paths.insert(*real);
  const auto file = inside ? context_.trees.open_file(*real) : tree::open_exactly(*real);
  if (!file) return;
  if (inside && file->is_regular()) context_.watch(*file, *real, true);
  const Author author = inside ? judge_.likely_author(*real, *file) : Author::kOwner;
  const git::GitConfig config = inside ? judge_.judge_config(*real, *file, directory)
                                       : judge_.read_config(*file).value_or(git::GitConfig{});
  if (inside && file->is_regular()) {
    const bool is_contested = context_.authorship.writer_of(*real) == Author::kOwner &&
                              !context_.earlier_covers.is_covered(*real);
    if (depth == 0) context_.remote_marks.notice(*real, config, author, is_contested);
    const bool is_own = depth == 0 && *real == path;
    repository_.covers.push_back(is_own ? private_copy_of(path, context_.trees)
                                        : Cover{*real, CoverKind::kFollowsGit});
    if (const auto parent = context_.trees.open_file(parent_path(*real))) {
      context_.watch(*parent, parent_path(*real), true);
    }
  }
  for (const git::GitSetting& setting : config) {
    std::string value = setting.value.value_or("");
    if (value.starts_with("~/")) value.replace(0, 1, context_.config.owner.home);
    if (setting.key == "core.hookspath" && !value.empty()) repository_.hooks_paths.push_back(value);
    if (setting.key == "extensions.objectformat" && value == "sha256")
      repository_.object_format = value;
    if (!is_include(setting.key)) continue;
    const std::string included = git::relative_to(parent_path(path), value);
    // A file that includes itself twice would otherwise be read a thousand times.
    if (resolve_path(included) != real) check_config(included, directory, depth + 1);
  }
}

void RepositoryCheck::check_hooks(const std::string& path, bool own) {
  const auto real = judge_.resolve(path);
  const tree::OpenTree* tree = real ? context_.trees.containing(*real) : nullptr;
  // Hooks at the top of a tree cannot be told from its other files.
  if (tree == nullptr || *real == tree->path) return;
  own = own && *real == path;
  // husky generates the hooks in ".husky/_", which run their namesakes in the directory above.
  const bool is_generated = base_name(*real) == "_";
  if (!own) repository_.control_paths.insert(is_generated ? parent_path(*real) : *real);
  const auto directory = context_.trees.open_file(*real);
  if (!directory || !directory->is_directory()) return;
  if (is_generated) check_hooks(parent_path(*real), false);
  repository_.covers.push_back(own || is_generated ? private_copy_of(*real, context_.trees)
                                                   : Cover{*real, CoverKind::kFollowsGit});
  judge_.add_dependency(*real + "/");
  context_.watch(*directory, *real, true);

  Fd listing = directory->reopen();
  if (!listing) {
    // git can run a hook from a directory that nobody can list.
    if (!judge_.keep_or_move_aside(*real, *directory)) repository_.covers.pop_back();
    return;
  }
  for (const tree::ListedName& entry : tree::list_names(listing.get())) {
    if (entry.name.find('.') != std::string::npos) continue;
    const auto hook = judge_.resolve_and_open(join_path(*real, entry.name));
    if (!hook || hook->second.is_directory()) continue;
    const auto text = git::read_control_file(hook->second);
    if ((text && git::is_inert_hook(*text)) ||
        judge_.keep_or_move_aside(hook->first, hook->second)) {
      if (parent_path(hook->first) == *real) continue;
      repository_.covers.push_back({hook->first, CoverKind::kFollowsGit});
      repository_.control_paths.insert(hook->first);
    }
  }
}

void RepositoryCheck::check_sequencer_files(const std::string& path,
                                            std::optional<GuardClock::time_point> due) {
  if (due) judge_.presumed_author = Author::kAgent;
  for (const auto& [name, runs_a_program] : git::kSequencerFiles) {
    const auto found = judge_.resolve_and_open(join_path(path, name));
    if (!found || !found->second.is_regular()) continue;
    const auto& [real, file] = *found;
    if (const auto directory = context_.trees.open_file(parent_path(real))) {
      context_.watch(*directory, parent_path(real), true);
    }
    const auto text = git::read_control_file(file);
    if (text && !runs_a_program(*text)) continue;
    const auto now = GuardClock::now();
    if (context_.agent_may_run && (!due || now < *due) &&
        judge_.likely_author(real, file) == Author::kAgent) {
      repository_.due = due.value_or(now + kRebaseGrace);
      judge_.disown(file);
    } else {
      judge_.keep_or_move_aside(real, file);
    }
  }
}

}  // namespace agentuser::owner::scan
