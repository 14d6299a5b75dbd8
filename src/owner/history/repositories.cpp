#include "owner/history/repositories.h"

#include "owner/git/repository_layout.h"

namespace agentuser::owner::history {
namespace {

/// Both sides overwrite these all the time, and no work is lost with one, so they never conflict.
bool is_bookkeeping(const std::string& inner) {
  return is_within_any(inner, {"logs", "FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "AUTO_MERGE",
                               "info/refs", "objects/info"});
}

void keep_whole(const std::map<std::string, Move*>& moves) {
  const auto head = moves.find(git::kHeadFile);
  const bool removes_repository =
      head != moves.end() && head->second->acts() && !head->second->to.exists();
  const bool has_conflict = std::ranges::any_of(moves, [&](const auto& entry) {
    const bool matters =
        git::is_ref_path(entry.first) || (removes_repository && !is_bookkeeping(entry.first));
    return matters && !entry.second->from.is_directory() &&
           (entry.second->hold == Hold::kConflict || entry.second->hold == Hold::kDoubtful);
  });
  for (const auto& [inner, move] : moves) {
    const bool is_removal = move->from.exists() && !move->to.exists();
    const bool is_kept_object =
        git::is_object_path(inner) &&
        (move->hold == Hold::kNone ? is_removal && !removes_repository
                                   : move->from.exists() && move->hold != Hold::kFailed);
    const bool follows_branch =
        inner == git::kHeadFile || inner == "index" || is_bookkeeping(inner) || removes_repository;
    if (is_kept_object || (is_bookkeeping(inner) && move->hold != Hold::kNone) ||
        (has_conflict && follows_branch && move->from.exists() && move->hold == Hold::kNone)) {
      *move = {move->from, move->from};
    }
  }
}

}  // namespace

bool Repositories::is_repository(const std::string& directory) {
  const auto [entry, is_new] = known_.try_emplace(directory);
  if (!is_new) return entry->second;
  const auto has = [&](const char* name) {
    const std::string path = join_path(directory, name);
    const auto planned = plan_.find(path);
    return (planned != plan_.end() && planned->second.to.exists()) || trees_.open_file(path);
  };
  // The name is compared without regard to letter case, because some filesystems do so.
  return entry->second =
             to_lower(base_name(directory)) == ".git" || git::has_repository_landmarks(has);
}

std::vector<std::string> Repositories::around(const std::string& path) {
  std::vector<std::string> found;
  for (std::string above = parent_path(path); trees_.containing(above) != nullptr;
       above = parent_path(above)) {
    if (is_repository(above)) found.push_back(above);
  }
  return found;
}

void keep_repositories_whole(Repositories& repositories, Plan& plan) {
  std::map<std::string, std::map<std::string, Move*>> moves;
  for (auto& [path, move] : plan) {
    const auto around = repositories.around(path);
    if (!around.empty()) moves[around[0]][path.substr(around[0].size() + 1)] = &move;
  }
  for (const auto& entry : moves) keep_whole(entry.second);
}

}  // namespace agentuser::owner::history
