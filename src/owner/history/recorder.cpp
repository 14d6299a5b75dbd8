#include "owner/history/recorder.h"

#include <sys/statvfs.h>

#include "lib/base/failpoint.h"
#include "lib/base/formatting.h"
#include "lib/base/path_sets.h"
#include "owner/history/location.h"
#include "owner/history/refs.h"

namespace agentuser::owner::history {
namespace {

/// Set once the first copy is whole, and while the project has too many files for one.
constexpr char kCopiedFact[] = "copied";
constexpr char kTooLargeFact[] = "too large";
/// The touches that are being recorded, and when they were taken, in case of a crash.
constexpr char kBatchFact[] = "batch";
constexpr char kBatchTimeFact[] = "batch time";

std::int64_t nanoseconds_now() {
  return std::chrono::nanoseconds(current_time().time_since_epoch()).count();
}

}  // namespace

Recorder::Recorder(const KeeperConfig& config, const tree::Trees& trees, std::int64_t size,
                   Surroundings surroundings)
    : config_(config),
      trees_(trees),
      size_(size),
      surroundings_(std::move(surroundings)),
      store_(store_directory(config.owner.home, config.trees.at(0).path)),
      coverage_(config, trees, store_),
      steps_(store_),
      guarded_(store_),
      entries_(store_.database().run("SELECT count(*) FROM files")) {}

void Recorder::in_transaction(const std::function<void()>& work) {
  const Fd lock = store_.lock([this] { surroundings_.on_step(done_, total_); });
  store_.begin();
  used_ = store_.used_bytes();
  work();
  store_.commit();
}

void Recorder::change_steps(const std::function<void(StepLog&, bool)>& work) {
  in_transaction([&] { work(steps_, used_ < agents_share()); });
}

void Recorder::follow_guard(const GuardsFindings& findings) {
  in_transaction([&] {
    for (const std::string& path : findings.hidden) {
      if (coverage_.hidden.contains(path)) continue;
      store_.forget(path);
      erase_within(unstored_, path);
    }
    guarded_.add(findings, !std::exchange(has_findings_, true));
  });
  coverage_.hidden = findings.hidden;
}

void Recorder::require_few_files(bool thorough) {
  if (thorough || store_.number(kTooLargeFact) == 0) {
    total_ = coverage_.count_files([this] { surroundings_.on_step(0, 0); });
    store_.set(kTooLargeFact, total_ > kMostFiles);
  }
  if (store_.number(kTooLargeFact) == 0) return;
  store_.commit();
  throw Error("the project has more than 100,000 files that git does not ignore",
              "ignore some of its directories, and then: agentuser sync " + config_.name);
}

void Recorder::record_all(bool thorough, bool after_failure) {
  in_transaction([&] {
    if (after_failure) steps_.begin_turn();
    is_first_copy_ = store_.number(kCopiedFact) == 0;
    is_thorough_ = thorough;
    at_boundary_ = true;
    coverage_.reread(is_first_copy_ || steps_.quiet_since() != 0);
    if (is_first_copy_) require_few_files(thorough);
    check_free_space();
    if (thorough) store_.contents().remove_stray_clones();
    std::vector<std::string> paths;
    for (const tree::OpenTree* tree : covered_trees(trees_)) paths.push_back(tree->path);
    store_.set(kTreesFact, pack_paths(paths));
    store_.set(kSizeFact, size_);
    store_.set(kGuardsGitFact, config_.git != GitMode::kOpen);

    batch_ = unpack_touches(store_.text(kBatchFact));
    batch_time_ = store_.number(kBatchTimeFact);
    for (const tree::OpenTree* tree : covered_trees(trees_)) {
      look({tree->top.fd(), ".", tree->path, tree->top.mount(), 0}, store_.last_seen(tree->path), 0,
           true);
    }
    batch_.clear();
    log_observations();
    store_.set(kBatchFact, "");
    store_.set(kCopiedFact, true);
    if (is_first_copy_) steps_.end_turn();
    make_room(0, size_);
    steps_.drop_old_undos();
  });
  is_first_copy_ = is_thorough_ = false;
  has_new_ignore_rules_ = false;
  batch_time_ = 0;
}

void Recorder::record(Touches touches, bool at_boundary) {
  at_boundary_ = at_boundary;
  const bool agent_has_acted = std::ranges::any_of(
      touches, [](const auto& entry) { return (entry.second.contents & kByAgent) != 0; });
  for (auto earlier = put_off_.begin(); earlier != put_off_.end();) {
    if (!at_boundary && !touches.contains(earlier->first)) {
      ++earlier;
      continue;
    }
    Touch& touch = touches[earlier->first];
    earlier->second.add(touch);
    touch = earlier->second;
    earlier = put_off_.erase(earlier);
  }
  for (const std::string& path : left_out_)
    touches.erase(touches.lower_bound(path + '/'), touches.lower_bound(path + '0'));
  if (touches.empty() && !(at_boundary && has_new_ignore_rules_)) return;

  batch_ = std::move(touches);
  has_noted_batch_ = false;
  agents_bytes_ = 0;
  if (std::ssize(departed_) > kMostFiles / 10) departed_.clear();
  in_transaction([&] {
    check_free_space();
    if (agent_has_acted) steps_.begin_turn();
    store_.set(kBatchFact, pack_touches(batch_));
    store_.set(kBatchTimeFact, nanoseconds_now());
    store_.commit();
    owners_failpoint("history-noted");
    store_.begin();
    coverage_.reread(false);
    record_batch();
    if (at_boundary && std::exchange(has_new_ignore_rules_, false)) {
      add_unignored(batch_);
      record_batch();
    }
    log_observations();
    store_.set(kBatchFact, "");
    steps_.drop_old_undos();
  });
  owners_failpoint("history-recorded");
}

/// What such a directory holds was there before it was covered, so it makes no step.
void Recorder::add_unignored(Touches& touches) {
  for (const std::string& path : left_out_) {
    if (!coverage_.is_ignored(path, true, Coverage::Trust::kEveryPattern))
      touches[path] = {.contents = kByOwner, .replaced = true};
  }
}

/// A directory sorts before what is in it, and a look into it takes those touches off the batch.
void Recorder::record_batch() {
  std::string parent;
  std::optional<tree::Inode> directory;
  while (!batch_.empty()) {
    const std::string path = batch_.begin()->first;
    const tree::OpenTree* tree = trees_.containing(path);
    const bool is_covered = tree != nullptr && tree->role != TreeRole::kWritable;
    if (is_covered && path == tree->path) {
      look({tree->top.fd(), ".", path, tree->top.mount(), 0}, store_.last_seen(path), 0, false);
    } else if (is_covered) {
      int failure = 0;
      if (parent != parent_path(path) || !directory) {
        parent = parent_path(path);
        directory.reset();
        if (store_.last_seen(parent).kind == Kind::kDirectory) {
          directory = trees_.open_file(parent);
          failure = directory && directory->is_directory() ? 0 : directory ? ENOTDIR : errno;
        }
      }
      const auto depth = std::ranges::count(std::string_view(path).substr(tree->path.size()), '/');
      if (failure != 0) {
        // The directory has changed since, and its own event is still to come.
        directory.reset();
        put_off(path, batch_.begin()->second);
      } else if (directory) {
        look({directory->fd(), base_name(path), path, tree->top.mount(),
              static_cast<std::size_t>(depth)},
             store_.last_seen(path), 0, false);
      }
    }
    batch_.erase(path);
  }
}

bool Recorder::make_room(std::int64_t bytes, std::int64_t most) {
  if (used_ + bytes <= most) return true;
  if (bytes > most) return false;
  // The contents that these name must be in use before anything is collected.
  log_observations();
  do {
    store_.contents().collect();
    used_ = store_.used_bytes();
  } while (used_ + bytes > most && steps_.drop_oldest_step());
  return used_ + bytes <= most;
}

void Recorder::observe(const std::string& path, const Version& before, const Version& now,
                       Actors actors, bool doubtful) {
  constexpr std::size_t kLargestSlice = 1000;
  constexpr std::int64_t kLargestSliceBytes = 16 << 20;
  if (before == now) return;
  store_.see(path, before, now);
  if (path.ends_with("/.gitignore") || path.ends_with("/info/exclude"))
    has_new_ignore_rules_ = true;
  if (before.is_file() && before.stamp.inode != now.stamp.inode)
    departed_.insert(before.stamp.inode);
  entries_ += (now.exists() ? 1 : 0) - (before.exists() ? 1 : 0);
  if (!are_same(before, now))
    observations_.push_back(
        {{.path = path, .before = before, .after = now, .doubtful = doubtful}, actors});
  if (observations_.size() < kLargestSlice && uncommitted_bytes_ < kLargestSliceBytes) return;
  log_observations();
  store_.commit();
  store_.begin();
  used_ = store_.used_bytes();
  check_free_space();
}

void Recorder::log_observations() {
  uncommitted_bytes_ = 0;
  if (observations_.empty()) return;
  // The other party may have written a file between its event and our reading of it.
  surroundings_.catch_up();
  owners_failpoint("history-copied");
  if (!is_first_copy_ && used_ < agents_share()) Refs(store_, trees_).restate(observations_);
  for (auto& [change, actors] : std::exchange(observations_, {})) {
    if (!is_first_copy_ && !have_same_contents(change.before, change.after))
      actors |= surroundings_.later_actors(change.path) & ~kByUnknown;
    if (actors == kByOwner) continue;
    if (actors != kByAgent) {
      change.doubtful = true;
      const Version seen = change.after;
      change.after.by_agent = change.after.exists();
      if (store_.last_seen(change.path) == seen) store_.see(change.path, seen, change.after);
    }
    for (Version* version : {&change.before, &change.after})
      version->is_vouched = guarded_.vouch_for(change.path, *version);
    steps_.add(std::move(change), used_ < agents_share());
  }
}

/// The store is often on the project's disk, and must not take the last of it.
void Recorder::check_free_space() {
  constexpr std::uint64_t kReserve = 256U << 20U;
  struct statvfs disk {};
  check(::statvfs(store_.directory().c_str(), &disk), "examine", store_.directory());
  const std::uint64_t available = disk.f_bavail * disk.f_frsize;
  if (available >= std::min(kReserve, disk.f_blocks * disk.f_frsize / 20)) return;
  throw Error("the disk of " + parent_path(store_.directory()) + " has only " +
                  format_bytes(available) + " free",
              "free some space there, and log in again");
}

HistoryGaps Recorder::gaps() const { return {.unstored = {unstored_.begin(), unstored_.end()}}; }

}  // namespace agentuser::owner::history
