#include "owner/history/repositories.h"

#include "owner/git/packed_refs.h"
#include "owner/git/repository_layout.h"

namespace agentuser::owner::history {
namespace {

/// Both sides overwrite these all the time, and no work is lost with one, so they never conflict.
bool is_bookkeeping(const std::string& inner) {
  return is_within_any(inner, {"logs", "FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "AUTO_MERGE",
                               "info/refs", "objects/info"});
}

/// By the path within the repository.
using RepositoryMoves = std::map<std::string, Move*>;

bool is_contested(const Move* move) {
  return move != nullptr && !move->from.is_directory() &&
         (move->hold == Hold::kConflict || move->hold == Hold::kDoubtful ||
          move->hold == Hold::kNotStored);
}

/// What a plan does to the branch that is checked out in one repository.
class Checkout {
 public:
  Checkout(Store& store, const tree::Trees& trees, Plan& plan, const std::string& repository)
      : store_(store), plan_(plan), repository_(repository) {
    const std::string path = join_path(repository, git::kHeadFile);
    if (plan.contains(path)) {
      head_ = plan[path];
    } else if (trees.open_file(path)) {
      head_.from = head_.to = observe_path(store, trees, path);
    }
  }

  /// Returns true if HEAD has to stay as it is, and then holds its branch too.
  bool settle(bool must_stay, bool force) {
    Move* present = branch_of(head_.from);
    // The agent's first commit moves HEAD's log too. Otherwise the owner has switched to it.
    const Move* log = planned(repository_ + "/logs/HEAD");
    const bool is_in_use = !force && !head_.acts() && present != nullptr && present->acts() &&
                           !present->to.exists() && (log == nullptr || !log->acts());
    const bool stays = must_stay || is_in_use || is_contested(&head_) || is_contested(present) ||
                       is_contested(branch_of(head_.to));
    if (stays && present != nullptr && present->acts()) present->hold = Hold::kConflict;
    return stays;
  }

 private:
  Move* planned(const std::string& path) {
    const auto found = plan_.find(path);
    return found == plan_.end() ? nullptr : &found->second;
  }

  Move* branch_of(const Version& head) {
    constexpr std::string_view kPrefix = "ref: ";
    const std::string text = head.kind == Kind::kFile
                                 ? store_.contents().read(head.contents, PATH_MAX).value_or("")
                                 : "";
    if (!text.starts_with(kPrefix)) return nullptr;
    const std::string above = parent_path(repository_);
    return planned(join_path(base_name(above) == "worktrees" ? parent_path(above) : repository_,
                             trim(std::string_view(text).substr(kPrefix.size()))));
  }

  Store& store_;
  Plan& plan_;
  const std::string& repository_;
  Move head_;
};

void keep_whole(const RepositoryMoves& moves, Checkout checkout, bool force) {
  const auto head = moves.find(git::kHeadFile);
  const bool removes_repository =
      head != moves.end() && head->second->acts() && !head->second->to.exists();
  // These files hold many refs, of which any may be HEAD's.
  const bool must_stay = std::ranges::any_of(moves, [&](const auto& entry) {
    return is_contested(entry.second) &&
           (removes_repository ? !is_bookkeeping(entry.first)
                               : is_within_any(entry.first, {git::kPackedRefsFile, "reftable"}));
  });
  const bool has_conflict = checkout.settle(must_stay, force);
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

void keep_repositories_whole(Store& store, const tree::Trees& trees, Repositories& repositories,
                             Plan& plan, bool force) {
  std::map<std::string, RepositoryMoves> moves;
  for (auto& [path, move] : plan) {
    const auto around = repositories.around(path);
    if (!around.empty()) moves[around[0]][path.substr(around[0].size() + 1)] = &move;
  }
  for (const auto& [repository, inside] : moves)
    keep_whole(inside, Checkout(store, trees, plan, repository), force);
}

}  // namespace agentuser::owner::history
