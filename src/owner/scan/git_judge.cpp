#include "owner/scan/git_judge.h"

#include <unistd.h>

#include <cstdio>
#include <random>

#include "lib/base/symlinks.h"
#include "lib/base/system_paths.h"

namespace agentuser::owner::scan {
namespace {

/// git runs no hook with a dot in its name, and reads no other file by these names.
std::string unused_name(int directory, const std::string& name, const std::string& suffix) {
  constexpr std::size_t kLongestStem = 200;
  const std::string first = name.substr(0, kLongestStem) + suffix;
  std::string chosen = first;
  struct stat status {};
  while (::fstatat(directory, chosen.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
    // The suffix is random, so that the agent cannot take the names first.
    chosen = first + "-" + std::to_string(std::random_device{}());
  }
  return chosen;
}

/// A look below one of these would make the workstation contact a host of the agent's choice.
bool is_automounted(const std::string& path, const ScanContext& context) {
  return is_system_directory(path, kAutomounted) && !is_within(context.config.owner.home, path) &&
         std::ranges::none_of(context.trees.all(), [&](const tree::OpenTree& tree) {
           return is_within(tree.path, path);
         });
}

}  // namespace

void GitJudge::begin_round() {
  dependencies_.clear();
  listed_directories_.clear();
  links_.clear();
  std::erase_if(parsed_, [](const auto& entry) { return !entry.second.used; });
  for (auto& entry : parsed_) entry.second.used = false;
}

void GitJudge::begin_subject(Author presumed_author) {
  presumed_author_ = presumed_author;
  found_owners_program_ = false;
}

void GitJudge::add_dependency(const std::string& path, bool entries) {
  if (context_.trees.containing(path) != nullptr)
    (entries ? listed_directories_ : dependencies_).insert(path);
}

bool GitJudge::depends_on(const std::string& path) const {
  return dependencies_.contains(path) || listed_directories_.contains(parent_path(path));
}

std::optional<std::string> GitJudge::resolve(const std::string& path) {
  return resolve_path(path, [&](const PathStep& step) {
    if (is_automounted(step.path, context_)) return false;
    add_dependency(step.path);
    const auto link = step.is_symlink() ? context_.trees.open_file(step.path) : std::nullopt;
    if (!link) return true;
    if (!keep_or_move_aside(step.path, *link)) return false;
    links_.insert(step.path);
    return true;
  });
}

Author GitJudge::likely_author(const std::string& path, const tree::Inode& file) const {
  const Author writer = context_.authorship.writer_of(path);
  if (writer != Author::kUnknown) return writer;
  if (presumed_author_ == Author::kAgent) return Author::kAgent;
  const Author author = context_.authorship.author_of(path, file);
  if (author != Author::kUnknown) return author;
  return context_.earlier_covers.is_covered(path) ? Author::kOwner
                                                  : context_.authorship.fallback_author;
}

bool GitJudge::keep_or_move_aside(const std::string& path, const tree::Inode& file) {
  KeeperState& state = context_.state;
  const std::string fact = "owner " + file.id().str();
  const bool known =
      context_.authorship.writer_of(path) != Author::kAgent && state.memory.recall(fact);
  const Author author = known ? Author::kOwner : likely_author(path, file);
  state.warnings.remove(WarningKind::kUnattributed, path);
  if (author == Author::kAgent) {
    state.memory.remove(fact);
    move_aside(path);
    return false;
  }
  if (author == Author::kUnknown) {
    state.warnings.add(WarningKind::kUnattributed, path);
  } else {
    state.memory.add(fact);
    found_owners_program_ = true;
  }
  return true;
}

std::optional<git::GitConfig> GitJudge::read_config(const std::string& path,
                                                    const tree::Inode& file) {
  if (!file.is_regular()) return git::GitConfig{};
  const auto text = git::read_control_file(file);
  if (!text) return std::nullopt;
  // The cache compares contents, since a write through mmap() need not change any time stamp.
  if (const auto found = parsed_.find(path);
      found != parsed_.end() && found->second.text == *text) {
    found->second.used = true;
    return found->second.config;
  }
  auto config = git::parse_git_config(*text);
  constexpr std::size_t kLargestCached = 64U << 10U;
  if (config && text->size() <= kLargestCached) parsed_[path] = {*text, *config};
  return config;
}

git::GitConfig GitJudge::judge_config(const std::string& path, const tree::Inode& file,
                                      const tree::Inode& repository) {
  const auto config = read_config(path, file);
  if (!config) {
    keep_or_move_aside(path, file);
    return {};
  }
  KeeperState& state = context_.state;
  git::GitConfig accepted;
  std::vector<std::string> unknown;
  for (const git::GitSetting& setting : *config) {
    bool inert = git::is_inert(setting);
    if (setting.key == "core.worktree") {
      // This setting says where a checkout writes, so it is harmless only if that is in a shared
      // tree.
      const auto checkout =
          resolve(git::relative_to(parent_path(path), setting.value.value_or("")));
      inert = checkout && context_.trees.containing(*checkout) != nullptr;
    }
    std::string fact =
        "setting " + repository.id().str() + " " + setting.key + "=" + setting.value.value_or("");
    if (inert || state.memory.recall(fact)) {
      accepted.push_back(setting);
      found_owners_program_ = found_owners_program_ || !inert;
    } else {
      unknown.push_back(std::move(fact));
    }
  }
  state.warnings.remove(WarningKind::kUnattributed, path);
  if (unknown.empty()) return accepted;

  const Author author = likely_author(path, file);
  if (author == Author::kOwner) {
    for (const auto& fact : unknown) state.memory.add(fact);
    found_owners_program_ = true;
    return *config;
  }
  if (author == Author::kUnknown) {
    state.warnings.add(WarningKind::kUnattributed, path);
    return *config;
  }
  // The repository keeps its remotes, its branches and the owner's own settings.
  if (move_aside(path)) write_config(path, accepted);
  return accepted;
}

bool GitJudge::move_aside(const std::string& path) {
  FileWarnings& warnings = context_.state.warnings;
  const auto directory = context_.trees.open_file(parent_path(path));
  if (directory) {
    const std::string name = base_name(path);
    const std::string aside = unused_name(directory->fd(), name, ".agentuser-aside");
    const auto rename = [&] {
      return ::renameat(directory->fd(), name.c_str(), directory->fd(), aside.c_str()) == 0;
    };
    const auto unlock = [&] {
      if (directory->uid() != context_.config.owner.uid)
        return context_.request_access(*directory, true);
      tree::unlock_directory(*directory);
      return true;
    };
    if (rename() || ((errno == EACCES || errno == EPERM) && unlock() && rename())) {
      warnings.remove(WarningKind::kNotMovedAside, path);
      warnings.add(WarningKind::kMovedAside, join_path(parent_path(path), aside));
      return true;
    }
  }
  if (errno != ENOENT) warnings.add(WarningKind::kNotMovedAside, path);
  return false;
}

void GitJudge::write_config(const std::string& path, const git::GitConfig& config) {
  const auto directory = context_.trees.open_file(parent_path(path));
  if (!directory) return;
  const std::string name = base_name(path);
  const std::string draft = unused_name(directory->fd(), name, ".agentuser-new");
  const Fd file(
      ::openat(directory->fd(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  try {
    write_all(check(file.get(), "write", path), git::format_git_config(config));
    check(::renameat(directory->fd(), draft.c_str(), directory->fd(), name.c_str()), "write", path);
  } catch (const SystemError&) {
    // On a full disk the copy that was moved aside still has everything.
    ::unlinkat(directory->fd(), draft.c_str(), 0);
  }
}

}  // namespace agentuser::owner::scan
