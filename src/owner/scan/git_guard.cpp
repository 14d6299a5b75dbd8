#include "owner/scan/git_guard.h"

#include "lib/base/symlinks.h"
#include "owner/git/repository_layout.h"

namespace agentuser::owner::scan {
namespace {

/// This is git's own limit.
constexpr int kMaxIncludeDepth = 10;
constexpr std::size_t kLargestSubstitute = 64U << 10U;

bool is_include(const std::string& key) {
  return key == "include.path" || (key.starts_with("includeif.") && key.ends_with(".path"));
}

/// `git submodule update` rewrites core.worktree whenever it finds it, and stops if it cannot. A
/// checkout's ".git" file says the same, so the agent is shown the configuration without it.
Cover config_cover(const std::string& path, git::GitConfig config) {
  const auto dropped =
      std::erase_if(config, [](const auto& s) { return s.key == "core.worktree"; });
  std::string contents = git::format_git_config(config);
  if (dropped == 0 || path.find("/modules/") == std::string::npos ||
      contents.size() > kLargestSubstitute) {
    return {path};
  }
  return {path, CoverKind::kSubstitute, std::move(contents)};
}

}  // namespace

void GitGuard::notice(const std::string& path, const std::string& name) {
  if (name == ".git") {
    const auto file = context_.trees.open_file(path);
    if (file) add_candidate(file->is_directory() ? directories_ : pointers_, path);
  } else if (std::ranges::count(git::kLandmarks, name) != 0) {
    const std::string directory = parent_path(path);
    if (!directories_.contains(directory) && is_git_directory(directory)) {
      add_candidate(directories_, directory);
    }
  }
}

void GitGuard::notice_change(const std::string& path) {
  stale_ = stale_ || judge_.depends_on(path);
}

void GitGuard::add_candidate(std::set<std::string>& candidates, const std::string& path) {
  if (context_.config.git == GitMode::kOpen || candidates.contains(path)) return;
  // The agent must not be able to crowd out a repository that is guarded.
  if (directories_.size() + pointers_.size() >= kMaxRepositories &&
      context_.earlier_covers.find(path) == nullptr) {
    context_.state.warnings.add(WarningKind::kTooManyRepositories, path);
    return;
  }
  candidates.insert(path);
  stale_ = true;
}

bool GitGuard::is_git_directory(const std::string& path) const {
  const auto directory = context_.trees.open_file(path);
  if (!directory || !directory->is_directory()) return false;
  const auto has = [&](const char* name) {
    return tree::Inode::open(directory->fd(), name).has_value();
  };
  // A repository whose configuration is covered still counts, so that the agent cannot get rid of
  // the covers by removing HEAD for a while.
  return base_name(path) == ".git" ||
         context_.earlier_covers.find(join_path(path, git::kConfigFile)) != nullptr ||
         git::has_repository_landmarks(has);
}

std::optional<std::pair<std::string, tree::Inode>> GitGuard::resolve_and_open(
    const std::string& path) {
  auto real = judge_.resolve(path);
  auto file = real ? context_.trees.open_file(*real) : std::nullopt;
  if (!file) return std::nullopt;
  // Watch the file itself: a write through a hard link raises no event in this directory.
  if (file->is_regular()) context_.watch(*file, *real, true);
  return std::pair(std::move(*real), std::move(*file));
}

std::string GitGuard::expanded(const std::string& path) const {
  return path.starts_with("~/") ? context_.config.owner.home + path.substr(1) : path;
}

bool GitGuard::check() {
  if (!std::exchange(stale_, false) || context_.config.git == GitMode::kOpen) return false;
  judge_.begin_round();
  previous_repositories_.clear();
  for (const auto& entry : repositories_) previous_repositories_.insert(entry.first);
  repositories_.clear();
  covers_ = {};
  std::erase_if(directories_, [&](const auto& path) { return !is_git_directory(path); });
  std::erase_if(pointers_, [&](const auto& path) {
    const auto file = context_.trees.open_file(path);
    return !file || file->is_directory();
  });

  global_ = {};
  if (!directories_.empty()) {
    judge_.begin_subject(Author::kUnknown);
    for (const char* path : {"/etc/gitconfig", "~/.config/git/config", "~/.gitconfig"}) {
      check_config(expanded(path), context_.trees.all().front().top, global_, 0);
    }
  }
  for (const auto& path : directories_) repositories_[path].common = path;
  for (const auto& path : pointers_) check_pointer(path);
  // The map is sorted, so a submodule or worktree is checked after the repository that holds it.
  for (auto& [path, repository] : repositories_) check_repository(path, repository);
  cover_all();
  return true;
}

bool GitGuard::is_walked(const std::string& path) const {
  const std::string& top = context_.trees.containing(path)->path;
  std::size_t depth = 0;
  for (std::string above = path; above != top; above = parent_path(above)) {
    if (++depth >= tree::kMaxSharedDepth) return false;
  }
  for (std::string above = path; above != top; above = parent_path(above)) {
    const auto file = context_.trees.open_file(above);
    // In `acl`, the keeper lets the owner into the agent's directories.
    if (file && file->is_directory() && file->uid() != context_.config.agent.uid &&
        !file->reopen()) {
      return false;
    }
  }
  return true;
}

void GitGuard::check_pointer(const std::string& path) {
  judge_.begin_subject(Author::kUnknown);
  const std::string checkout = parent_path(path);
  if (const auto directory = context_.trees.open_file(checkout)) {
    context_.watch(*directory, checkout, true);
  }
  const auto found = resolve_and_open(path);
  if (!found) return;
  const auto& [real, file] = *found;
  std::optional<std::string> target = real;
  if (!file.is_directory()) {
    const auto text = git::read_control_file(file);
    const auto pointer = text ? git::parse_git_pointer(*text) : std::nullopt;
    if (text && !pointer) return;
    target = pointer ? judge_.resolve(git::relative_to(checkout, *pointer)) : std::nullopt;
  }
  bool inside = target && context_.trees.containing(*target) != nullptr;
  if (inside && !is_walked(*target)) {
    // No walk would find that repository, and only an agent has a reason to put one there.
    judge_.begin_subject(Author::kAgent);
    inside = false;
  }
  if (!inside && judge_.keep_or_move_aside(real, file) && judge_.found_owners_program())
    covers_.add({real});
  const auto repository = inside ? repositories_.find(*target) : repositories_.end();
  if (repository == repositories_.end()) return;
  repository->second.checkouts.push_back(checkout);
  if (!file.is_directory() &&
      !context_.is_agents(file, context_.authorship.author_of(real, file))) {
    repository->second.covers.push_back({real});
  }
}

void GitGuard::check_repository(const std::string& path, Repository& repository) {
  const auto directory = context_.trees.open_file(path);
  if (!directory) return;
  context_.watch(*directory, path, true);
  // Whoever adds the last landmark turns everything in the directory into control files.
  const Authorship& authorship = context_.authorship;
  const bool changed_unseen = authorship.fallback_author == Author::kAgent &&
                              authorship.author_of(path, *directory) == Author::kUnknown;
  const bool completed_by_agent =
      !previous_repositories_.contains(path) &&
      !context_.earlier_covers.is_covered(join_path(path, git::kConfigFile)) &&
      (changed_unseen || std::ranges::any_of(git::kLandmarks, [&](std::string_view name) {
         return authorship.writer_of(join_path(path, name)) == Author::kAgent;
       }));
  judge_.begin_subject(completed_by_agent ? Author::kAgent : Author::kUnknown);
  if (base_name(path) == ".git") repository.checkouts.push_back(parent_path(path));

  repository.covers.push_back({path, CoverKind::kPin});
  check_layout(path, repository);
  check_config(join_path(path, git::kConfigFile), *directory, repository, 0);
  check_config(join_path(path, git::kWorktreeConfigFile), *directory, repository, 0);
  check_hooks(join_path(path, git::kHooksDirectory), repository);

  std::vector<std::string> hooks_paths = global_.hooks_paths;
  const auto& common = repositories_.at(repository.common).hooks_paths;
  hooks_paths.insert(hooks_paths.end(), common.begin(), common.end());
  hooks_paths.insert(hooks_paths.end(), repository.hooks_paths.begin(),
                     repository.hooks_paths.end());
  // A bare repository runs its hooks in itself.
  const auto bases = repository.checkouts.empty() ? std::vector{path} : repository.checkouts;
  for (const auto& hooks : std::set(hooks_paths.begin(), hooks_paths.end())) {
    for (const auto& base : bases) check_hooks(git::relative_to(base, hooks), repository);
  }
  repository.guarded = should_guard(path, *directory) || judge_.found_owners_program();
  check_sequencer_files(path);
}

void GitGuard::check_layout(const std::string& path, Repository& repository) {
  judge_.add_dependency(join_path(path, git::kHeadFile));
  const std::string holder = parent_path(parent_path(path));
  const bool linked = base_name(parent_path(path)) == "worktrees" && repositories_.contains(holder);
  if (const auto found = resolve_and_open(join_path(path, git::kCommonDirFile))) {
    const auto text = git::read_control_file(found->second);
    const bool usual = linked && text && (git::git_path_in(*text) == "../.." || text->empty());
    if (usual || judge_.keep_or_move_aside(found->first, found->second)) {
      repository.covers.push_back({found->first});
    }
  }
  if (!linked) return;
  repository.common = holder;
  const auto back = resolve_and_open(path + "/gitdir");
  if (!back) return;
  repository.covers.push_back({back->first});
  const auto checkout = resolve_path(
      git::relative_to(path, git::git_path_in(git::read_control_file(back->second).value_or(""))));
  if (checkout && context_.trees.containing(*checkout) == nullptr) {
    // Its checkout looks deleted from inside, so `git worktree prune` would remove its index.
    repository.covers.push_back({path});
    // `git gc` would stop on a reflog that it can read but not lock.
    if (resolve_and_open(path + "/logs"))
      repository.covers.push_back({path + "/logs", CoverKind::kHide});
  }
}

void GitGuard::check_config(const std::string& path, const tree::Inode& directory,
                            Repository& repository, int depth) {
  const auto real = judge_.resolve(path);
  if (!real || depth > kMaxIncludeDepth) return;
  const bool inside = context_.trees.containing(*real) != nullptr;
  const auto file = inside ? context_.trees.open_file(*real) : tree::open_exactly(*real);
  if (!file) return;
  if (inside && file->is_regular()) context_.watch(*file, *real, true);
  const git::GitConfig config = inside
                                    ? judge_.judge_config(*real, *file, directory)
                                    : judge_.read_config(*real, *file).value_or(git::GitConfig{});
  if (inside && file->is_regular()) {
    repository.covers.push_back(config_cover(*real, config));
    if (const auto parent = context_.trees.open_file(parent_path(*real))) {
      context_.watch(*parent, parent_path(*real), true);
    }
  }
  for (const git::GitSetting& setting : config) {
    const std::string value = expanded(setting.value.value_or(""));
    if (setting.key == "core.hookspath" && !value.empty()) repository.hooks_paths.push_back(value);
    if (!is_include(setting.key)) continue;
    const std::string included = git::relative_to(parent_path(path), value);
    // A file that includes itself twice would otherwise be read a thousand times.
    if (resolve_path(included) != real) check_config(included, directory, repository, depth + 1);
  }
}

void GitGuard::check_hooks(const std::string& path, Repository& repository) {
  const auto found = resolve_and_open(path);
  if (!found || !found->second.is_directory()) return;
  const auto& [real, directory] = *found;
  // Hooks at the top of a tree cannot be told from its other files.
  if (real == context_.trees.containing(real)->path) return;
  // husky's hooks in ".husky/_" run their namesakes in the directory above.
  if (base_name(real) == "_") check_hooks(parent_path(real), repository);
  repository.covers.push_back({real});
  judge_.add_dependency(real, true);
  context_.watch(directory, real, true);

  Fd listing = directory.reopen();
  if (!listing) {
    // git can run a hook from a directory that nobody can list.
    if (!judge_.keep_or_move_aside(real, directory)) repository.covers.pop_back();
    return;
  }
  for (const tree::ListedName& entry : tree::list_names(listing.get())) {
    if (entry.name.find('.') != std::string::npos) continue;
    const auto hook = resolve_and_open(join_path(real, entry.name));
    if (hook && !hook->second.is_directory() &&
        judge_.keep_or_move_aside(hook->first, hook->second)) {
      repository.covers.push_back({hook->first});
    }
  }
}

void GitGuard::check_sequencer_files(const std::string& path) {
  for (const auto& [name, runs_a_program] : git::kSequencerFiles) {
    const auto found = resolve_and_open(join_path(path, name));
    if (!found || !found->second.is_regular()) continue;
    const std::string holder = parent_path(found->first);
    if (const auto directory = context_.trees.open_file(holder)) {
      context_.watch(*directory, holder, true);
    }
    const auto text = git::read_control_file(found->second);
    if (!text || runs_a_program(*text)) judge_.keep_or_move_aside(found->first, found->second);
  }
}

bool GitGuard::should_guard(const std::string& path, const tree::Inode& directory) {
  const bool was_covered = context_.earlier_covers.find(path) != nullptr;
  const bool is_new = !was_covered && !previous_repositories_.contains(path);
  if (context_.is_agents(
          directory, is_new ? context_.authorship.author_of(path, directory) : Author::kUnknown)) {
    return false;
  }
  const std::string& top = context_.trees.containing(path)->path;
  const std::string checkout = base_name(path) == ".git" ? parent_path(path) : path;
  for (std::string above = checkout; above.size() > top.size();) {
    above = parent_path(above);
    // A submodule or a worktree follows its repository.
    if (const auto holder = repositories_.find(above); holder != repositories_.end()) {
      return holder->second.guarded;
    }
    if (directories_.contains(above + "/.git") || pointers_.contains(above + "/.git")) return false;
  }
  return true;
}

void GitGuard::cover_all() {
  for (const auto& link : judge_.links()) covers_.add({link});
  for (const Cover& cover : global_.covers) covers_.add(cover);
  for (const auto& [path, repository] : repositories_) {
    if (!repository.guarded) continue;
    for (const Cover& cover : repository.covers) covers_.add(cover);
    if (context_.config.git == GitMode::kReadOnly) covers_.add({path});
  }
}

bool GitGuard::guards_checkout(const std::string& path) const {
  return std::ranges::any_of(repositories_, [&](const auto& entry) {
    return entry.second.guarded && std::ranges::count(entry.second.checkouts, path) != 0;
  });
}

}  // namespace agentuser::owner::scan
