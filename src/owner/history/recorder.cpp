#include "owner/history/recorder.h"

#include <sys/statvfs.h>

#include "lib/base/failpoint.h"
#include "lib/base/formatting.h"
#include "lib/base/path_sets.h"
#include "lib/protocol/warning_kinds.h"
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

/// These count directories and git's files too. The owner's is higher, so that the agent cannot
/// keep the owner's new files out.
constexpr std::int64_t kMostEntriesForAgent = 2 * kMostFiles;
constexpr std::int64_t kMostEntries = 3 * kMostFiles;
constexpr std::int64_t kMostPutOff = 10'000;
constexpr std::size_t kMostLeftOut = 5000;
/// Sparse files cost the agent nothing, so the time spent on its files needs a limit of its own.
constexpr std::int64_t kMostAgentsBytesAtOnce = 1 << 30;

std::int64_t nanoseconds_now() {
  return std::chrono::nanoseconds(current_time().time_since_epoch()).count();
}

std::string pack_touches(const Touches& touches) {
  std::string packed;
  for (const auto& [path, touch] : touches) {
    packed += {static_cast<char>('0' + touch.contents), static_cast<char>('0' + touch.attributes),
               touch.replaced ? '1' : '0'};
    packed += path + '\0';
  }
  return packed;
}

Touches unpack_touches(std::string_view packed) {
  Touches touches;
  for (const std::string& entry : unpack_paths(packed)) {
    if (entry.size() < 4) continue;
    touches[entry.substr(3)] = {static_cast<Actors>(entry[0]) & 7U,
                                static_cast<Actors>(entry[1]) & 7U, entry[2] == '1'};
  }
  return touches;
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

Touch Recorder::take_touch(const std::string& path, Actors above) {
  Touch touch;
  for (Touches* touches : {&put_off_, &batch_}) {
    if (const auto found = touches->extract(path)) touch.add(found.mapped());
  }
  touch.contents |= above;
  return touch;
}

void Recorder::put_off(const std::string& path, const Touch& touch) {
  if (std::ssize(put_off_) < kMostPutOff) put_off_[path].add(touch);
}

// NOLINTBEGIN(misc-no-recursion): look_at_directory() bounds the depth.
void Recorder::look(const Place& place, const Version& before, Actors above, bool recursive) {
  const std::string& path = place.path;
  surroundings_.on_step(done_, total_);
  const Touch touch = take_touch(path, above);
  if (path.size() >= PATH_MAX || coverage_.is_transient(path)) return;
  struct stat status {};
  if (::fstatat(place.directory, place.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0)
    return errno == ENOENT ? see_removed(path, before, touch) : put_off(path, touch);
  if (coverage_.is_hidden(path, S_ISDIR(status.st_mode))) return store_.forget(path);
  if (!S_ISDIR(status.st_mode)) ++done_;
  const bool is_settled = before.contents != 0 && touch.contents == 0;
  if (is_settled && before.stamp == Stamp::of(status)) return;

  auto file = tree::Inode::open(place.directory, place.name);
  if (!file) return put_off(path, touch);
  if (file->mount() != place.mount) return;
  const Version now = describe_file(*file);
  if (!now.exists()) return see_removed(path, before, touch);
  if (now.is_directory()) return look_at_directory(place, *file, before, now, touch, recursive);
  // A large file that is still being written would be copied again and again.
  if (touch.is_open && !at_boundary_ && now.stamp.size > kLargestIgnoredFile)
    return put_off(path, touch);
  // The agent has only set the file's times. If somebody has written it too, the event that says
  // who is still to come.
  if (touch.contents == 0 && touch.attributes == kByAgent && !at_boundary_ && before.is_file() &&
      before.mode == now.mode && !before.stamp.has_contents_of(now.stamp)) {
    return put_off(path, touch);
  }
  look_at_file(place, *file, before, now, touch);
}

void Recorder::look_at_directory(const Place& place, tree::Inode& directory, const Version& before,
                                 Version now, const Touch& touch, bool recursive) {
  using Trust = Coverage::Trust;
  const std::string& path = place.path;
  const Actors actors = actors_of(touch, before, now, directory.uid());
  const bool is_covered = before.kind == Kind::kDirectory;
  const bool is_agents = (actors & kByAgent) != 0;
  // Moving a directory away and back does not let the agent's rules decide about it.
  const auto was_covered = [&] { return !before.exists() && steps_.has_removed_directory(path); };
  const Trust trust = is_covered || was_covered()                           ? Trust::kNone
                      : before.kind == Kind::kLeftOut || actors == kByAgent ? Trust::kEveryPattern
                                                                            : Trust::kNamesOnly;
  recursive = recursive || touch.replaced || !before.is_directory();
  if (!recursive && !is_covered) return;
  now.by_agent = before.is_directory() ? before.by_agent : is_agents;
  // A directory's stamp moves with its entries, and would only cause writes.
  now.stamp = {.inode = now.stamp.inode};
  if (!before.exists() && !may_add_entry(path, actors)) return;

  if (place.depth > 0 && recursive &&
      (place.depth >= tree::kMaxSharedDepth || coverage_.is_ignored(path, true, trust) ||
       (!is_covered && tree::is_private_data(directory, tree::parties_of(config_))))) {
    // What the agent has just removed there has to be logged first.
    if (is_covered && touch.contents != 0) empty_directory(path, touch);
    if (is_covered && touch.contents == 0) {
      log_observations();
      store_.forget(path);
      erase_within(unstored_, path);
    }
    now.kind = Kind::kLeftOut;
    if (left_out_.size() < kMostLeftOut) left_out_.insert(path);
    return observe(path, before, now, actors);
  }
  left_out_.erase(path);
  observe(path, before, now, actors);
  if (!recursive) return;

  if (!surroundings_.watch(directory, path)) {
    throw Error("the filesystem of " + path + " cannot say who changes a file",
                "use a clone on another filesystem, or --share review");
  }
  Fd listing = directory.reopen();
  if (!listing && at_boundary_ && surroundings_.request_access(directory)) {
    surroundings_.watch(directory, path);
    listing = directory.reopen();
  }
  if (!listing) return put_off(path, {.contents = touch.contents, .replaced = true});
  look_into(place, listing, touch.contents);
}

void Recorder::look_into(const Place& place, const Fd& listing, Actors above) {
  std::map<std::string, Version> known = store_.last_seen_in(place.path);
  for (const tree::ListedName& entry : tree::list_names(listing.get())) {
    const auto before = known.extract(entry.name);
    look({listing.get(), entry.name, join_path(place.path, entry.name), place.mount,
          place.depth + 1},
         before ? before.mapped() : Version(), above, true);
  }
  for (const auto& [name, before] : known) {
    const std::string path = join_path(place.path, name);
    see_removed(path, before, take_touch(path, above));
  }
}

void Recorder::empty_directory(const std::string& path, const Touch& touch) {
  for (const auto& [name, before] : store_.last_seen_in(path)) {
    const std::string inner = join_path(path, name);
    surroundings_.on_step(done_, total_);
    see_removed(inner, before, take_touch(inner, touch.contents));
  }
}

void Recorder::see_removed(const std::string& path, const Version& before, const Touch& touch) {
  if (before.kind == Kind::kDirectory) empty_directory(path, touch);
  left_out_.erase(path);
  unstored_.erase(path);
  observe(path, before, {}, actors_of(touch, before, {}, config_.owner.uid));
}
// NOLINTEND(misc-no-recursion)

void Recorder::look_at_file(const Place& place, const tree::Inode& file, const Version& before,
                            Version now, const Touch& touch) {
  const std::string& path = place.path;
  const bool is_unwritten = before.is_file() && now.is_file() && touch.contents == 0 &&
                            before.stamp.has_contents_of(now.stamp);
  Actors actors = actors_of(touch, before, now, file.uid());
  if (!before.exists() && !may_add_entry(path, actors)) return;
  if (before.kind == Kind::kDirectory) empty_directory(path, touch);
  left_out_.erase(path);
  const bool is_agents = (actors & kByAgent) != 0;
  now.ignored = before.exists()
                    ? before.ignored
                    : coverage_.is_ignored(path, false,
                                           actors == kByAgent ? Coverage::Trust::kEveryPattern
                                                              : Coverage::Trust::kNamesOnly);
  if (now.ignored && now.stamp.size > kLargestIgnoredFile)
    now.ignored = coverage_.is_ignored(path, false, Coverage::Trust::kEveryPattern);
  now.by_agent = is_unwritten ? before.by_agent : is_agents;
  if (is_unwritten && before.kind == Kind::kFile) {
    now.kind = Kind::kFile;
    now.contents = before.contents;
    return observe(path, before, now, actors);
  }

  std::optional<Contents::Added> added;
  const std::int64_t limit = size_limit(path, now, actors);
  const bool is_secret = file.is_regular() && !now.by_agent && coverage_.may_be_secret(path, file);
  // Half of the store is kept for changes, however large the project is.
  const bool is_extra = is_first_copy_ || (is_unwritten && !before.by_agent);
  if (file.is_symlink()) {
    added = store_.contents().add(file.link_target());
  } else if (!is_secret && now.stamp.size <= limit &&
             (!is_unwritten || is_thorough_ || touch.attributes != 0) &&
             (is_extra ? used_ + now.stamp.size <= size_ / 2
                       : make_room(now.stamp.size, now.by_agent ? agents_share() : size_))) {
    Fd source = file.reopen();
    // The keeper opens the agent's private files to the owner only after a moment.
    if (!source && !at_boundary_) return put_off(path, touch);
    if (!source && surroundings_.request_access(file)) source = file.reopen();
    if (source) added = store_.contents().add_file(source.get(), limit);
    if (is_agents) agents_bytes_ += now.stamp.size;
  }
  unstored_.erase(path);
  if (added) {
    if (file.is_regular()) now.kind = Kind::kFile;
    now.contents = added->id;
    uncommitted_bytes_ += now.stamp.size;
    if (added->is_new) used_ += now.stamp.size;
    actors = actors_of(touch, before, now, file.uid());
    const auto origin = added->is_new ? Store::Origin::kUnknown : store_.origin_of(path, added->id);
    if (origin != Store::Origin::kUnknown) now.by_agent = origin == Store::Origin::kAgent;
    if (before.kind == Kind::kUnstored) steps_.complete(path, now);
  } else if (!is_secret && !now.ignored && unstored_.size() < kMaxWarnedPaths) {
    unstored_.insert(path);
  }
  // A file that is older than the turn, and that the store has never had, was moved here from a
  // place that is not covered. Removing it could remove the owner's only copy.
  const auto birth = static_cast<std::int64_t>(file.id().birth);
  const bool was_moved_in = actors == kByAgent && birth != 0 && birth < steps_.turn_began() &&
                            file.is_regular() && now.stamp.inode != before.stamp.inode &&
                            (!added || added->is_new) && !was_covered(now.stamp.inode);
  observe(path, before, now, actors, was_moved_in);
}

// NOLINTNEXTLINE(misc-no-recursion): the store has no path deeper than a walk goes.
void Recorder::note_inodes_below(const std::string& path, const Version& seen) {
  if (seen.is_file()) departed_.insert(seen.stamp.inode);
  if (seen.kind != Kind::kDirectory) return;
  for (const auto& [name, inner] : store_.last_seen_in(path))
    note_inodes_below(join_path(path, name), inner);
}

/// A renamed file's old name has either been looked at already, or is still in the batch.
bool Recorder::was_covered(std::int64_t inode) {
  if (!departed_.contains(inode) && !std::exchange(has_noted_batch_, true)) {
    for (const auto& [path, touch] : batch_) {
      if (touch.replaced) note_inodes_below(path, store_.last_seen(path));
    }
  }
  return departed_.contains(inode);
}

Actors Recorder::actors_of(const Touch& touch, const Version& before, const Version& now,
                           uid_t holder) const {
  if (is_first_copy_) return kByOwner;
  Actors actors = touch.contents;
  if (have_same_contents(before, now) && touch.attributes != 0) {
    // Sharing a file changes its ACL from outside, which must not hide the agent's chmod.
    actors = ((touch.attributes | touch.contents) & kByAgent) != 0 ? kByAgent : touch.attributes;
  }
  const bool is_outdated = batch_time_ != 0 && now.stamp.changed > batch_time_;
  if (actors != 0 && (actors & kByUnknown) == 0 && !is_outdated) return actors;

  // No event explains the change. Either no keeper ran, or the file was written through a mapping
  // or under another of its names.
  if (steps_.quiet_since() == 0)
    return !before.exists() && holder == config_.agent.uid ? kByAgent : kByAgent | kByOwner;
  const bool is_from_turn = before.is_file() && before.stamp.inode == now.stamp.inode &&
                            now.stamp.changed < steps_.quiet_since() &&
                            !have_same_contents(before, now);
  return is_from_turn ? kByAgent | kByOwner : kByOwner;
}

std::int64_t Recorder::size_limit(const std::string& path, const Version& now,
                                  Actors actors) const {
  if (now.by_agent && agents_bytes_ > kMostAgentsBytesAtOnce) return 0;
  if (now.ignored) return kLargestIgnoredFile;
  // One of git's packs can hold the whole repository.
  const bool is_owners_pack = actors == kByOwner && !now.by_agent &&
                              is_in_git(path, config_.trees[0].path) &&
                              parent_path(path).ends_with("/objects/pack");
  return is_owners_pack ? std::max(kLargestFile, size_ / 4) : kLargestFile;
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

bool Recorder::may_add_entry(const std::string& path, Actors actors) {
  const bool is_owners = actors == kByOwner;
  if (entries_ < (is_owners ? kMostEntries : kMostEntriesForAgent) &&
      make_room(0, is_owners ? size_ : agents_share())) {
    return true;
  }
  if (unstored_.size() < kMaxWarnedPaths) unstored_.insert(path);
  return false;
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
