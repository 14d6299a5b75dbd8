#include "sharing/git_judge.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "base/error.h"
#include "base/files.h"

namespace agentuser {
namespace {

/// git runs no hook with a dot in its name, and reads no other file by these names.
std::string unused_name(int directory, const std::string& name, const std::string& suffix) {
  constexpr std::size_t kLongestStem = 200;
  const std::string first = name.substr(0, kLongestStem) + suffix;
  std::string chosen = first;
  struct stat status {};
  while (::fstatat(directory, chosen.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
    // Random, so that the agent cannot take the names first.
    chosen = first + "-" + std::to_string(std::random_device{}());
  }
  return chosen;
}

/// A look below one of these would make the workstation contact a host of the agent's choice.
bool is_automounted(const std::string& path, const Lookout& lookout) {
  return (path == "/net" || path == "/afs") && !is_within(lookout.brief.owner.home, path) &&
         std::ranges::none_of(lookout.trees.all(),
                              [&](const OpenTree& tree) { return is_within(tree.path, path); });
}

}  // namespace

void GitJudge::begin_round() {
  interests_.clear();
  listed_.clear();
  links_.clear();
  std::erase_if(parsed_, [](const auto& entry) { return !entry.second.used; });
  for (auto& entry : parsed_) entry.second.used = false;
}

void GitJudge::begin_subject(Author suspect) {
  suspect_ = suspect;
  found_owners_program_ = false;
}

void GitJudge::take_interest(const std::string& path, bool entries) {
  if (lookout_.trees.containing(path) != nullptr) (entries ? listed_ : interests_).insert(path);
}

bool GitJudge::is_of_interest(const std::string& path) const {
  return interests_.contains(path) || listed_.contains(parent_path(path));
}

std::optional<std::string> GitJudge::reach(const std::string& path) {
  return resolve_path(path, [&](const std::string& step, bool is_symlink) {
    if (is_automounted(step, lookout_)) return false;
    take_interest(step);
    const auto link = is_symlink ? lookout_.trees.open_file(step) : std::nullopt;
    if (!link) return true;
    if (!keeps(step, *link)) return false;
    links_.insert(step);
    return true;
  });
}

Author GitJudge::blame(const std::string& path, const Inode& file) const {
  const Author witnessed = lookout_.authorship.witnessed(path);
  if (witnessed != Author::kUnknown) return witnessed;
  if (suspect_ == Author::kAgent) return Author::kAgent;
  const Author author = lookout_.authorship.of(path, file);
  if (author != Author::kUnknown) return author;
  return lookout_.standing.shields(path) ? Author::kOwner : lookout_.authorship.suspect;
}

bool GitJudge::keeps(const std::string& path, const Inode& file) {
  Findings& findings = lookout_.findings;
  const std::string fact = "owner " + file.id().str();
  const bool known =
      lookout_.authorship.witnessed(path) != Author::kAgent && findings.memory.recall(fact);
  const Author author = known ? Author::kOwner : blame(path, file);
  findings.notes.remove(Concern::kUnattributed, path);
  if (author == Author::kAgent) {
    findings.memory.remove(fact);
    move_aside(path);
    return false;
  }
  if (author == Author::kUnknown) {
    findings.notes.add(Concern::kUnattributed, path);
  } else {
    findings.memory.add(fact);
    found_owners_program_ = true;
  }
  return true;
}

std::optional<GitConfig> GitJudge::read_config(const std::string& path, const Inode& file) {
  if (!file.is_regular()) return GitConfig{};
  const auto text = read_control_file(file);
  if (!text) return std::nullopt;
  // By contents, since a write through a mapping need not change any time stamp.
  if (const auto found = parsed_.find(path);
      found != parsed_.end() && found->second.text == *text) {
    found->second.used = true;
    return found->second.config;
  }
  auto config = parse_git_config(*text);
  constexpr std::size_t kLargestCached = 64U << 10U;
  if (config && text->size() <= kLargestCached) parsed_[path] = {*text, *config};
  return config;
}

GitConfig GitJudge::judge_config(const std::string& path, const Inode& file,
                                 const Inode& repository) {
  const auto config = read_config(path, file);
  if (!config) {
    keeps(path, file);
    return {};
  }
  Findings& findings = lookout_.findings;
  GitConfig accepted;
  std::vector<std::string> unknown;
  for (const GitSetting& setting : *config) {
    bool inert = is_inert(setting);
    if (setting.key == "core.worktree") {
      // It says where a checkout writes.
      const auto checkout = reach(relative_to(parent_path(path), setting.value.value_or("")));
      inert = checkout && lookout_.trees.containing(*checkout) != nullptr;
    }
    std::string fact =
        "setting " + repository.id().str() + " " + setting.key + "=" + setting.value.value_or("");
    if (inert || findings.memory.recall(fact)) {
      accepted.push_back(setting);
      found_owners_program_ = found_owners_program_ || !inert;
    } else {
      unknown.push_back(std::move(fact));
    }
  }
  findings.notes.remove(Concern::kUnattributed, path);
  if (unknown.empty()) return accepted;

  const Author author = blame(path, file);
  if (author == Author::kOwner) {
    for (const auto& fact : unknown) findings.memory.add(fact);
    found_owners_program_ = true;
    return *config;
  }
  if (author == Author::kUnknown) {
    findings.notes.add(Concern::kUnattributed, path);
    return *config;
  }
  // The repository keeps its remotes, its branches and the owner's own settings.
  if (move_aside(path)) write_config(path, accepted);
  return accepted;
}

bool GitJudge::move_aside(const std::string& path) {
  Notes& notes = lookout_.findings.notes;
  const auto directory = lookout_.trees.open_file(parent_path(path));
  if (directory) {
    const std::string name = base_name(path);
    const std::string aside = unused_name(directory->fd(), name, ".agentuser-aside");
    const auto rename = [&] {
      return ::renameat(directory->fd(), name.c_str(), directory->fd(), aside.c_str()) == 0;
    };
    const auto unlock = [&] {
      if (directory->uid() != lookout_.brief.owner.uid) return lookout_.admit(*directory, true);
      unlock_directory(*directory);
      return true;
    };
    if (rename() || ((errno == EACCES || errno == EPERM) && unlock() && rename())) {
      notes.remove(Concern::kNotMovedAside, path);
      notes.add(Concern::kMovedAside, join_path(parent_path(path), aside));
      return true;
    }
  }
  if (errno != ENOENT) notes.add(Concern::kNotMovedAside, path);
  return false;
}

void GitJudge::write_config(const std::string& path, const GitConfig& config) {
  const auto directory = lookout_.trees.open_file(parent_path(path));
  if (!directory) return;
  const std::string name = base_name(path);
  const std::string draft = unused_name(directory->fd(), name, ".agentuser-new");
  const Fd file(
      ::openat(directory->fd(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  try {
    write_all(check(file.get(), "write", path), format_git_config(config));
    check(::renameat(directory->fd(), draft.c_str(), directory->fd(), name.c_str()), "write", path);
  } catch (const SystemError&) {
    // On a full disk the copy that was moved aside still has everything.
    ::unlinkat(directory->fd(), draft.c_str(), 0);
  }
}

}  // namespace agentuser
