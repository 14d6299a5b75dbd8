#include "owner/scan/git_guard.h"

#include "lib/base/path_sets.h"
#include "owner/git/repository_layout.h"

namespace agentuser::owner::scan {
namespace {

std::string checkout_of(const std::string& path) {
  return base_name(path) == ".git" ? parent_path(path) : path;
}

}  // namespace

void GitGuard::notice(const std::string& path, const std::string& name) {
  if (context_.config.git == GitMode::kOpen) return;
  if (name == ".git") {
    const auto file = context_.trees.open_file(path);
    if (file && file->is_directory()) {
      add_repository(path);
    } else if (file && !pointers_.contains(path) && has_room_for(path)) {
      pointers_[path];
      recheck_below(checkout_of(path));
    }
  } else if (std::ranges::count(git::kLandmarks, name) != 0) {
    const std::string directory = parent_path(path);
    if (!repositories_.contains(directory) && is_git_directory(directory))
      add_repository(directory);
  }
}

void GitGuard::notice_directory(const std::string& path, const tree::Inode& directory) {
  // In `acl`, the directory's uid says who made it.
  if (context_.config.uses_acls() ||
      context_.authorship.author_of(path, directory) != Author::kAgent) {
    return;
  }
  if (agents_directories_.size() == kMaxAgentsDirectories) agents_directories_.pop_front();
  agents_directories_.push_back(directory.id());
}

void GitGuard::notice_change(const std::string& path) {
  for (const std::string& key : {path, parent_path(path) + "/"}) {
    if (const auto found = dependents_.find(key); found != dependents_.end())
      stale_.merge(found->second);
  }
  // Whatever depends on a path below this one depends on this one too, and will say so again.
  erase_within(dependents_, path);
}

bool GitGuard::has_room_for(const std::string& path) {
  // The agent must not be able to crowd out a repository that is guarded.
  if (repositories_.size() + pointers_.size() < kMaxRepositories ||
      context_.earlier_covers.find(path) != nullptr)
    return true;
  context_.state.warnings.add(WarningKind::kTooManyRepositories, path);
  return false;
}

void GitGuard::add_repository(const std::string& path) {
  if (repositories_.contains(path) || !has_room_for(path)) return;
  repositories_[path];
  recheck_below(checkout_of(path));
}

void GitGuard::recheck_below(const std::string& path) {
  const auto add_from = [&](const auto& subjects) {
    if (subjects.contains(path)) stale_.insert(path);
    const auto end = subjects.lower_bound(path + '0');
    for (auto each = subjects.lower_bound(path + '/'); each != end; ++each)
      stale_.insert(each->first);
  };
  add_from(repositories_);
  add_from(pointers_);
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

std::optional<GuardClock::time_point> GitGuard::next_check() const {
  std::optional<GuardClock::time_point> next;
  for (const std::string& path : waiting_) {
    const auto due = repositories_.at(path).due;
    if (!next || due < next) next = due;
  }
  return next;
}

bool GitGuard::check(tree::ProgressCounter& counter) {
  for (const std::string& path : waiting_) {
    if (!context_.agent_may_run || repositories_.at(path).due <= GuardClock::now())
      stale_.insert(path);
  }
  if (stale_.empty() || context_.config.git == GitMode::kOpen) return false;
  drop_what_has_gone();
  if (!repositories_.empty()) check_global_configuration();
  for (const std::string& path : std::set(stale_)) {
    counter.step();
    if (pointers_.contains(path)) check_pointer(path);
  }
  parse_configurations_ahead();
  // The set is sorted, so a submodule or worktree is checked after the repository that holds it.
  while (!stale_.empty()) {
    counter.step();
    const std::string path = *stale_.begin();
    if (repositories_.contains(path)) check_repository(path);
    stale_.erase(path);
  }
  cover_all();
  return true;
}

void GitGuard::drop_what_has_gone() {
  for (const std::string& path : std::set(stale_)) {
    const auto file = pointers_.contains(path) ? context_.trees.open_file(path) : std::nullopt;
    const bool lost_pointer = pointers_.contains(path) && (!file || file->is_directory());
    const bool lost_repository = repositories_.contains(path) && !is_git_directory(path);
    if (lost_pointer) {
      set_pointer(path, {});
      pointers_.erase(path);
    }
    if (lost_repository) {
      repositories_.erase(path);
      waiting_.erase(path);
    }
    if (!lost_pointer && !lost_repository) continue;
    links_.erase(path);
    recheck_below(checkout_of(path));
  }
}

/// These files are outside the trees and are not watched, so they are read at every check.
void GitGuard::check_global_configuration() {
  const Repository earlier = std::exchange(global_, {});
  GitJudge judge(context_, configs_);
  const std::string& home = context_.config.owner.home;
  for (const std::string& path :
       {std::string("/etc/gitconfig"), home + "/.config/git/config", home + "/.gitconfig"}) {
    RepositoryCheck(context_, judge, global_)
        .check_config(path, context_.trees.all().front().top, 1);
  }
  keep_findings("", std::move(judge.findings));
  if (global_.hooks_paths != earlier.hooks_paths) recheck_below("");
}

bool GitGuard::is_walked(const std::string& path) const {
  const std::string& top = context_.trees.containing(path)->path;
  std::size_t depth = 0;
  for (std::string above = path; above != top; above = parent_path(above)) {
    if (++depth >= tree::kMaxSharedDepth) return false;
  }
  for (std::string above = path; above != top; above = parent_path(above)) {
    const auto file = context_.trees.open_file(above);
    // In `acl`, the keeper lets the owner into the agent's directories, or keeps their git out too.
    if (file && file->is_directory() && file->uid() != context_.config.agent.uid &&
        !file->reopen()) {
      return false;
    }
  }
  return true;
}

void GitGuard::check_pointer(const std::string& path) {
  GitJudge judge(context_, configs_);
  set_pointer(path, judge_pointer(path, judge));
  keep_findings(path, std::move(judge.findings));
}

GitGuard::Pointer GitGuard::judge_pointer(const std::string& path, GitJudge& judge) const {
  const std::string checkout = parent_path(path);
  if (const auto directory = context_.trees.open_file(checkout)) {
    context_.watch(*directory, checkout, true);
  }
  const auto found = judge.resolve_and_open(path);
  if (!found) return {};
  const auto& [real, file] = *found;
  std::optional<std::string> target = real;
  if (!file.is_directory()) {
    const auto text = git::read_control_file(file);
    const auto pointer = text ? git::parse_git_pointer(*text) : std::nullopt;
    if (text && !pointer) return {};
    target = pointer ? judge.resolve(git::relative_to(checkout, *pointer)) : std::nullopt;
  }
  if (target && context_.trees.containing(*target) != nullptr) {
    if (is_walked(*target)) {
      const bool is_owners = !file.is_directory() &&
                             !context_.is_agents(file, context_.authorship.author_of(real, file));
      return {*target, is_owners ? std::optional(Cover{real}) : std::nullopt};
    }
    // No walk would find that repository, and only an agent has a reason to put one there.
    judge.presumed_author = Author::kAgent;
  }
  if (judge.keep_or_move_aside(real, file) && judge.findings.has_owners_program)
    return {"", Cover{real}};
  return {};
}

void GitGuard::set_pointer(const std::string& path, Pointer pointer) {
  Pointer& known = pointers_.at(path);
  targets_.erase({known.target, path});
  stale_.insert({known.target, pointer.target});
  known = std::move(pointer);
  if (!known.target.empty()) targets_.emplace(known.target, path);
}

void GitGuard::parse_configurations_ahead() {
  constexpr std::size_t kBytesTogether = 128U << 10U;
  std::set<std::string> texts;
  std::size_t bytes = 0;
  for (const std::string& path : stale_) {
    if (stale_.size() < 8 || !repositories_.contains(path)) continue;
    const auto file = context_.trees.open_file(join_path(path, git::kConfigFile));
    const std::string text = (file ? git::read_control_file(*file) : std::nullopt).value_or("");
    if (texts.insert(text).second) bytes += text.size();
    if (bytes < kBytesTogether) continue;
    configs_.prepare(std::exchange(texts, {}));
    bytes = 0;
  }
  configs_.prepare(texts);
}

/// Whoever adds the last landmark turns everything in the directory into control files.
bool GitGuard::was_completed_by_agent(const std::string& path, const tree::Inode& directory) const {
  const Authorship& authorship = context_.authorship;
  if (context_.earlier_covers.is_covered(join_path(path, git::kConfigFile))) return false;
  if (authorship.fallback_author == Author::kAgent &&
      authorship.author_of(path, directory) == Author::kUnknown)
    return true;
  return std::ranges::any_of(git::kLandmarks, [&](std::string_view name) {
    return authorship.writer_of(join_path(path, name)) == Author::kAgent;
  });
}

void GitGuard::check_repository(const std::string& path) {
  Repository& repository = repositories_.at(path);
  const Repository earlier = std::exchange(repository, {.common = path});
  waiting_.erase(path);
  GitJudge judge(context_, configs_);
  // This records each directory on the way, whatever becomes of the rest.
  judge.resolve(path);
  for (const std::string_view name : git::kLandmarks) judge.add_dependency(join_path(path, name));
  const auto directory = context_.trees.open_file(path);
  if (!directory) return keep_findings(path, std::move(judge.findings));
  context_.watch(*directory, path, true);
  const bool is_new = earlier.common.empty();
  if (is_new && was_completed_by_agent(path, *directory)) judge.presumed_author = Author::kAgent;

  repository.covers.push_back({path, CoverKind::kPin});
  if (base_name(path) == ".git") repository.checkouts.push_back(parent_path(path));
  for (auto each = targets_.lower_bound({path, ""}); each != targets_.end() && each->first == path;
       ++each) {
    repository.checkouts.push_back(parent_path(each->second));
    if (const auto& cover = pointers_.at(each->second).cover) repository.covers.push_back(*cover);
  }
  const std::string holder = parent_path(parent_path(path));
  if (base_name(parent_path(path)) == "worktrees" && repositories_.contains(holder)) {
    repository.common = holder;
    repository.object_format = repositories_.at(holder).object_format;
  }

  RepositoryCheck files(context_, judge, repository);
  files.check_layout(path, repository.common != path);
  files.check_config(join_path(path, git::kConfigFile), *directory);
  files.check_config(join_path(path, git::kWorktreeConfigFile), *directory);
  files.check_hooks(join_path(path, git::kHooksDirectory), true);
  std::set<std::string> hooks_paths;
  for (const Repository* source : {&global_, &repositories_.at(repository.common), &repository})
    hooks_paths.insert(source->hooks_paths.begin(), source->hooks_paths.end());
  // A bare repository runs its hooks in itself.
  const auto bases = repository.checkouts.empty() ? std::vector{path} : repository.checkouts;
  for (const auto& hooks : hooks_paths) {
    for (const auto& base : bases) {
      const std::string named = git::relative_to(base, hooks);
      files.check_hooks(named, named == join_path(repository.common, git::kHooksDirectory));
    }
  }
  repository.guarded = should_guard(path, *directory, is_new) || judge.findings.has_owners_program;
  files.check_sequencer_files(path, earlier.due);

  if (repository.due) waiting_.insert(path);
  if (repository.guarded != earlier.guarded || repository.hooks_paths != earlier.hooks_paths)
    recheck_below(path);
  keep_findings(path, std::move(judge.findings));
}

/// git makes a repository's directory before its landmarks, so the two may be judged in different
/// rounds, and by then `authorship` has forgotten who made the directory.
Author GitGuard::maker_of_repository(const std::string& path, const tree::Inode& directory) const {
  const Author author = context_.authorship.author_of(path, directory);
  const bool was_begun_by_agent =
      author == Author::kUnknown && std::ranges::count(agents_directories_, directory.id()) != 0;
  const auto is_owners = [&](std::string_view name) {
    return context_.authorship.writer_of(join_path(path, name)) == Author::kOwner;
  };
  if (!was_begun_by_agent || is_owners(git::kConfigFile) ||
      std::ranges::any_of(git::kLandmarks, is_owners))
    return author;
  return was_completed_by_agent(path, directory) ? Author::kAgent : author;
}

bool GitGuard::should_guard(const std::string& path, const tree::Inode& directory, bool is_new) {
  is_new = is_new && context_.earlier_covers.find(path) == nullptr;
  if (context_.is_agents(directory,
                         is_new ? maker_of_repository(path, directory) : Author::kUnknown))
    return false;
  const std::string& top = context_.trees.containing(path)->path;
  for (std::string above = checkout_of(path); above.size() > top.size();) {
    above = parent_path(above);
    // A submodule or a worktree follows its repository.
    if (const auto holder = repositories_.find(above); holder != repositories_.end()) {
      return holder->second.guarded;
    }
    if (repositories_.contains(above + "/.git") || pointers_.contains(above + "/.git"))
      return false;
  }
  return true;
}

void GitGuard::keep_findings(const std::string& subject, Findings findings) {
  for (const std::string& path : findings.dependencies) dependents_[path].insert(subject);
  links_.erase(subject);
  if (!findings.links.empty()) links_[subject] = std::move(findings.links);
}

void GitGuard::cover_all() {
  covers_ = {};
  checkouts_.clear();
  for (const auto& entry : links_) {
    for (const auto& link : entry.second) covers_.add({link});
  }
  for (const Cover& cover : global_.covers) covers_.add(cover);
  for (const auto& entry : pointers_) {
    if (entry.second.target.empty() && entry.second.cover) covers_.add(*entry.second.cover);
  }
  for (const auto& [path, repository] : repositories_) {
    if (!repository.guarded) continue;
    for (const Cover& cover : repository.covers) covers_.add(cover);
    if (context_.config.git == GitMode::kReadOnly) covers_.add({path});
    for (const auto& checkout : repository.checkouts) {
      // The agent can point any directory at the owner's repository, and only the owner's pointers
      // have a cover.
      const auto pointer = pointers_.find(checkout + "/.git");
      if (pointer == pointers_.end() || pointer->second.cover) checkouts_[checkout] = &repository;
    }
  }
}

}  // namespace agentuser::owner::scan
