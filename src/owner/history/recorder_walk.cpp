// The half of Recorder that looks at files: it compares each with what the store last saw, decides
// who changed it, and copies it. recorder.cpp decides what to look at, and logs what is observed.
#include "lib/base/path_sets.h"
#include "lib/protocol/warning_kinds.h"
#include "owner/history/recorder.h"

namespace agentuser::owner::history {
namespace {

/// These count directories and git's files too. The owner's is higher, so that the agent cannot
/// keep the owner's new files out.
constexpr std::int64_t kMostEntriesForAgent = 2 * kMostFiles;
constexpr std::int64_t kMostEntries = 3 * kMostFiles;
constexpr std::int64_t kMostPutOff = 10'000;
constexpr std::size_t kMostLeftOut = 5000;
/// Sparse files cost the agent nothing, so the time spent on its files needs a limit of its own.
constexpr std::int64_t kMostAgentsBytesAtOnce = 1 << 30;

}  // namespace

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

bool Recorder::may_add_entry(const std::string& path, Actors actors) {
  const bool is_owners = actors == kByOwner;
  if (entries_ < (is_owners ? kMostEntries : kMostEntriesForAgent) &&
      make_room(0, is_owners ? size_ : agents_share())) {
    return true;
  }
  if (unstored_.size() < kMaxWarnedPaths) unstored_.insert(path);
  return false;
}

}  // namespace agentuser::owner::history
