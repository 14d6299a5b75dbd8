#include "owner/review/rules.h"

#include <fcntl.h>

#include "lib/base/capture.h"
#include "lib/tree/patterns.h"
#include "owner/git/packed_refs.h"
#include "owner/git/repository_layout.h"
#include "owner/review/pins.h"

namespace agentuser::owner::review {
namespace {

struct GitPlace {
  /// The repository's directory, from the top of the project, and the path below that.
  std::string repository;
  std::string inner;
};

bool is_git_object(const Change& change) { return change.git == GitPart::kObject; }

GitPart git_part_of(const std::string& inner) {
  if (git::is_object_path(inner)) return GitPart::kObject;
  return git::is_ref_path(inner) ? GitPart::kRef : GitPart::kOther;
}

/// A submodule's name may hold slashes, so its directory is known by the HEAD that the owner has
/// there.
std::optional<GitPlace> git_place_of(const Fd& project, const std::string& path) {
  // The search ignores letter case, because some filesystems do.
  const auto start = ("/" + to_lower(path) + "/").find("/.git/");
  if (start == std::string::npos) return std::nullopt;
  const std::size_t length = start + std::string_view(".git").size();
  std::optional place =
      GitPlace{path.substr(0, length), path.substr(std::min(length + 1, path.size()))};
  for (std::size_t end = 0; place->inner.starts_with("modules/") && end != std::string::npos;) {
    end = place->inner.find('/', std::max(end + 1, sizeof "modules"));
    const std::string module = join_path(place->repository, place->inner.substr(0, end));
    if (!open_regular(project, join_path(module, git::kHeadFile))) continue;
    *place = {module, end == std::string::npos ? "" : place->inner.substr(end + 1)};
    end = 0;
  }
  return place;
}

bool is_git_data(const Change& change, const GitPlace& place) {
  const auto is_plain = [](const EntryState& state) {
    return state.type != EntryType::kSymlink && state.type != EntryType::kSpecial;
  };
  if (!is_plain(change.before) || !is_plain(change.after)) return false;
  if (git::is_parent_of_data(place.inner)) {
    return change.after.is_directory() && change.before.type != EntryType::kFile;
  }
  return git::is_data_path(place.inner);
}

/// An editor's `git status` rewrites the index all the time. That is no change unless something is
/// staged.
bool owner_has_staged(const ReviewSides& sides, const std::string& repository) {
  // The repository is the owner's alone: nothing that the agent wrote can configure it.
  return run({.arguments = {"/usr/bin/git", "--git-dir", join_path(sides.project_path, repository),
                            "-c", "core.fsmonitor=false", "diff-index", "--cached", "--quiet",
                            "HEAD"}})
             .status != 0;
}

/// After `git gc` a ref of the owner's has no file whose time could show that it has moved.
void judge_packed_refs(const ReviewSides& sides, const std::string& repository,
                       const std::map<std::string, Change*>& changes) {
  constexpr std::size_t kLargestPackedRefs = 256U << 20U;
  // The pinned branch goes by its value, wherever either side keeps that.
  const auto pinned = repository == ".git" ? pinned_branch(sides) : std::nullopt;
  for (const auto& [inner, change] : changes) {
    if (pinned && pinned->has_diverged && change->hold == Hold::kNone &&
        (inner == pinned->ref || inner == git::kPackedRefsFile)) {
      change->hold = Hold::kConflict;
    }
  }
  const std::string path = join_path(repository, git::kPackedRefsFile);
  const Fd file = open_regular(sides.project, path);
  if (!file) return;
  const std::int64_t changed = entry_state(sides.project, path).changed;
  std::optional<std::optional<git::PackedRefs>> packed;
  for (const auto& [inner, change] : changes) {
    if (change->git != GitPart::kRef || change->hold != Hold::kNone || change->before.exists() ||
        change->after.is_directory() || changed < change->since ||
        (pinned && inner == pinned->ref)) {
      continue;
    }
    if (!packed) packed = git::parse_packed_refs(read_all(file.get(), kLargestPackedRefs, path));
    if (!*packed || (*packed)->contains(inner)) change->hold = Hold::kConflict;
  }
}

void judge_repository(const ReviewSides& sides, const std::string& repository,
                      const std::map<std::string, Change*>& changes) {
  const auto head = changes.find(git::kHeadFile);
  const bool removed = head != changes.end() && head->second->after.type != EntryType::kFile;
  const auto index = changes.find("index");
  if (index != changes.end() && index->second->hold == Hold::kConflict &&
      !(repository == ".git" && is_behind_owner(sides)) && !owner_has_staged(sides, repository)) {
    index->second->hold = Hold::kNone;
  }
  judge_packed_refs(sides, repository, changes);
  bool diverged = false;
  for (const auto& [inner, change] : changes) {
    if (change->hold != Hold::kConflict) continue;
    // Both sides overwrite these files all the time, and they hold no history, so they never
    // conflict.
    if (inner == "FETCH_HEAD" || inner == "COMMIT_EDITMSG" || inner == "ORIG_HEAD" ||
        change->after.is_directory()) {
      change->hold = Hold::kNone;
    } else if (!is_git_object(*change)) {
      diverged = true;
    }
  }
  for (const auto& [inner, change] : changes) {
    if (removed) change->hold = Hold::kProtected;
    if (diverged && change->hold == Hold::kNone && !is_git_object(*change))
      change->hold = Hold::kConflict;
  }
}

/// Whether git would take the directory for a repository, counting the entries of both sides.
bool is_bare_repository(const ReviewSides& sides, const std::string& directory) {
  const auto has = [&](const char* name) {
    const std::string path = directory.empty() ? name : join_path(directory, name);
    return agent_has(sides, path) || open_beneath(sides.project.get(), path, O_PATH);
  };
  return git::has_repository_landmarks(has);
}

/// Whether the change would complete such a repository, or alter what git runs in one.
bool controls_bare_repository(const ReviewSides& sides, const Change& change) {
  std::string directory;
  for (const std::string& part : split(change.path, '/')) {
    const std::string name = to_lower(part);
    const std::string path = directory.empty() ? part : join_path(directory, part);
    const bool controls = std::ranges::count(git::kControlEntries, name) != 0;
    const bool is_landmark = std::ranges::any_of(
        git::kLandmarks, [&](std::string_view landmark) { return to_lower(landmark) == name; });
    const bool completes = is_landmark && path == change.path && !change.before.exists();
    if ((controls || completes) && is_bare_repository(sides, directory)) return true;
    directory = path;
  }
  return false;
}

class Protection {
 public:
  explicit Protection(const ReviewSides& sides)
      : sides_(sides), owners_patterns_(sides.rules.patterns) {}

  [[nodiscard]] bool protects(const Change& change) const {
    const bool directory = change.before.is_directory() || change.after.is_directory();
    if (is_under_any(change.path, sides_.rules.paths) || is_setting(change)) return true;
    for (std::string path = change.path; path != "."; path = parent_path(path)) {
      if (owners_patterns_.match(path.c_str(), directory || path != change.path).value_or(false))
        return true;
    }
    return false;
  }

 private:
  [[nodiscard]] bool is_setting(const Change& change) const {
    const settings::SettingRules& rules = sides_.rules.settings.value();
    const settings::SettingKind kind = rules.kind_of(change.path.c_str());
    if (change.after.type == EntryType::kSymlink)
      return kind != settings::SettingKind::kNone ||
             rules.is_setting_directory(change.path.c_str());
    if (kind != settings::SettingKind::kByFrontMatter) return kind != settings::SettingKind::kNone;
    if (change.after.type != EntryType::kFile) return false;
    Fd file = open_regular(sides_.upper, change.path);
    const auto text = file ? git::read_control_file(tree::Inode(std::move(file))) : std::nullopt;
    return !text || rules.has_program_key(*text);
  }

  const ReviewSides& sides_;
  tree::PathPatterns owners_patterns_;
};

}  // namespace

std::vector<std::string> protected_among(const ReviewSides& sides, std::vector<std::string> paths) {
  const Protection protection(sides);
  // A symlink is protected wherever a file could be, and in the place of their directories too.
  std::erase_if(paths, [&](const std::string& path) {
    return !protection.protects({.path = path, .after = {EntryType::kSymlink}});
  });
  return paths;
}

void judge_changes(const ReviewSides& sides, std::vector<Change>& changes) {
  const Protection protection(sides);
  std::map<std::string, std::map<std::string, Change*>> repositories;
  for (auto& change : changes) {
    if (protection.protects(change)) change.hold = Hold::kProtected;
    const auto place = git_place_of(sides.project, change.path);
    if (!place && sides.rules.git != GitMode::kOpen && controls_bare_repository(sides, change))
      change.hold = Hold::kProtected;
    if (!place) continue;
    change.in_git = true;
    change.git = git_part_of(place->inner);
    const GitMode mode = sides.rules.git;
    if (mode == GitMode::kReadOnly || (mode == GitMode::kGuarded && !is_git_data(change, *place)))
      change.hold = Hold::kProtected;
    repositories[place->repository][place->inner] = &change;
  }
  for (const auto& [repository, inside] : repositories) judge_repository(sides, repository, inside);
  // The agent's `git gc` cannot know which objects the owner's newer commits need.
  std::erase_if(changes, [](const Change& change) {
    return is_git_object(change) && change.before.exists() && change.hold != Hold::kProtected &&
           !change.after.exists();
  });
}

}  // namespace agentuser::owner::review
