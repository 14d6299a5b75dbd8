#include "owner/history/plan.h"

#include "owner/history/guarded_paths.h"
#include "owner/history/merge.h"
#include "owner/history/protection.h"
#include "owner/history/refs.h"
#include "owner/history/repositories.h"

namespace agentuser::owner::history {
namespace {

/// Each bit that the change altered goes back, and the rest stay as they are now.
mode_t merged_mode(const Version& current, const Change& change) {
  const Version& target = change.before;
  if (change.after.is_file() != target.is_file() ||
      change.after.is_directory() != target.is_directory()) {
    return target.mode;
  }
  const mode_t altered = change.after.mode ^ target.mode;
  return (current.mode & ~altered) | (target.mode & altered);
}

/// Takes one change out of `current`.
Hold take_back(Store& store, Version& current, const Change& change, bool force) {
  const Version& target = change.before;
  const Version& base = change.after;
  // A later step may have had a directory there that was left out, which must not hide this one.
  if (current.kind == Kind::kLeftOut && target.kind == Kind::kDirectory) current = target;
  if (are_same(current, target)) return Hold::kNone;
  if (force) {
    current = target;
    return Hold::kNone;
  }
  if (change.doubtful) return Hold::kDoubtful;
  const mode_t mode = merged_mode(current, change);
  if (have_same_contents(base, target)) {
    // Only the mode was changed, and it means nothing for whatever else is there now.
    if (current.is_file() == base.is_file() && current.is_directory() == base.is_directory())
      current.mode = mode;
    return Hold::kNone;
  }
  if (have_same_contents(current, base)) {
    // The owner's chmod would be lost with the file. Handing a file back changes only other bits.
    if (base.is_file() && !target.is_file() && ((current.mode ^ base.mode) & S_IRWXU) != 0)
      return Hold::kConflict;
    current = target;
  } else if (!have_same_contents(current, target)) {
    const auto merged =
        current.kind == Kind::kFile && base.kind == Kind::kFile && target.kind == Kind::kFile
            ? merge_contents(store, change.path, current.contents, base.contents, target.contents)
            : std::nullopt;
    if (!merged) return Hold::kConflict;
    store.contents().release(*merged);
    current.contents = *merged;
    current.by_agent = current.by_agent || target.by_agent;
    current.is_vouched = current.is_vouched && target.is_vouched;
    current.stamp = {};
  }
  current.mode = mode;
  return Hold::kNone;
}

Hold hold_for_missing_copy(const Move& move, bool force) {
  if (have_same_contents(move.from, move.to)) return Hold::kNone;
  if (is_left_out(move.to)) return Hold::kLeftOut;
  if (move.to.kind == Kind::kUnstored) return Hold::kNotStored;
  // A change that was logged by file does not say what packed-refs had before it.
  if (is_packed(move.from) && !move.to.exists() && !move.to.is_no_ref) return Hold::kNotStored;
  return move.from.kind == Kind::kUnstored && !force ? Hold::kIrreversible : Hold::kNone;
}

/// Removing any part of an ignored directory that the agent has renamed would damage the only copy.
void hold_moved_directories(Plan& plan) {
  std::set<std::int64_t> missing;
  for (const auto& [path, move] : plan) {
    if (move.hold == Hold::kLeftOut && move.to.is_directory()) missing.insert(move.to.stamp.inode);
  }
  for (auto& [path, move] : plan) {
    if (!move.from.is_directory() || move.to.exists() || missing.erase(move.from.stamp.inode) == 0)
      continue;
    const auto first = plan.lower_bound(path + '/');
    const auto last = plan.lower_bound(path + '0');
    // A new directory can have the number of a removed one, but it then holds no old file.
    if (std::none_of(first, last,
                     [](const auto& entry) { return entry.second.hold == Hold::kDoubtful; }))
      continue;
    move.hold = Hold::kMoved;
    for (auto entry = first; entry != last; ++entry) entry->second.hold = Hold::kMoved;
  }
}

bool will_be_empty(const tree::Trees& trees, const Plan& plan, const std::string& path) {
  const auto directory = trees.open_file(path);
  const Fd listing = directory ? directory->reopen() : Fd();
  return listing &&
         std::ranges::all_of(tree::list_names(listing.get()), [&](const tree::ListedName& entry) {
           const auto inner = plan.find(join_path(path, entry.name));
           return inner != plan.end() && inner->second.acts() && !inner->second.to.exists();
         });
}

/// A directory goes only if it will be empty, and a file comes only into a directory.
void fit_directories(const tree::Trees& trees, Plan& plan) {
  for (auto entry = plan.rbegin(); entry != plan.rend(); ++entry) {
    Move& move = entry->second;
    if (!move.acts() || !move.from.is_directory() || move.to.is_directory() ||
        will_be_empty(trees, plan, entry->first)) {
      continue;
    }
    // A directory of the agent's that holds something of the owner's simply stays.
    if (move.to.exists()) move.hold = Hold::kConflict;
    if (!move.to.exists()) move.to = move.from;
  }
  for (auto& [path, move] : plan) {
    if (!move.acts() || move.from.exists()) continue;
    const auto planned = plan.find(parent_path(path));
    const auto present = planned == plan.end() ? trees.open_file(parent_path(path)) : std::nullopt;
    if (present ? present->is_directory()
                : planned != plan.end() && planned->second.result().is_directory()) {
      continue;
    }
    const bool is_parent_held = planned != plan.end() && planned->second.hold != Hold::kNone;
    move.hold = is_parent_held ? planned->second.hold : Hold::kConflict;
  }
}

}  // namespace

Version observe_path(Store& store, const tree::Trees& trees, const std::string& path) {
  const auto file = trees.open_file(path);
  if (!file && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return {};
  if (!file) throw_errno("examine", path);
  Version now = describe_file(*file);
  const Version seen = store.last_seen(path);
  std::optional<Contents::Added> added;
  if (file->is_symlink()) {
    added = store.contents().add(file->link_target());
  } else if (file->is_regular() && seen.kind == Kind::kFile && seen.stamp == now.stamp &&
             now.stamp.size > kLargestIgnoredFile) {
    added = {seen.contents};
  } else if (file->is_regular() && now.stamp.size <= kLargestFile &&
             (now.stamp.size <= kLargestIgnoredFile || seen.kind != Kind::kUnstored)) {
    if (const Fd source = file->reopen())
      added = store.contents().add_file(source.get(), kLargestFile);
  }
  if (!added) return now;
  if (file->is_regular()) now.kind = Kind::kFile;
  now.contents = added->id;
  now.by_agent = store.origin_of(path, now.contents) != Store::Origin::kOwner;
  store.contents().release(now.contents);
  return now;
}

Plan make_plan(Store& store, const tree::Trees& trees, const std::vector<Change>& changes,
               bool force) {
  const GuardedPaths guarded(store);
  Refs refs(store, trees);
  Plan plan;
  for (const Change& change : changes) {
    const auto [entry, is_first] = plan.try_emplace(change.path);
    Move& move = entry->second;
    try {
      if (is_first) {
        move.from = refs.observe(change.path);
        move.from.is_vouched = guarded.vouch_for(change.path, move.from);
        move.to = move.from;
      }
      if (move.hold == Hold::kNone) move.hold = take_back(store, move.to, change, force);
    } catch (const SystemError&) {
      move.hold = Hold::kFailed;
    }
  }
  for (auto& [path, move] : plan) {
    if (move.hold == Hold::kNone) move.hold = hold_for_missing_copy(move, force);
  }
  hold_moved_directories(plan);
  Repositories repositories(trees, plan);
  keep_repositories_whole(store, trees, repositories, plan, force);
  refs.plan_directories(plan);
  hold_what_would_run(store, trees, repositories, plan);
  refs.plan_unpacking(plan);
  fit_directories(trees, plan);
  return plan;
}

}  // namespace agentuser::owner::history
