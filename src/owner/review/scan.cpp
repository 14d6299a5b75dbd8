#include "owner/review/scan.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "owner/review/marks.h"
#include "owner/review/pins.h"

namespace agentuser::owner::review {
namespace {

/// One directory on both sides. Either may not be open.
struct ScanPlace {
  Fd upper;
  Fd project;
  std::string path;
  /// The agent sees nothing of the owner's directory, so what its own lacks is deleted.
  bool opaque = false;
  std::int64_t since = 0;
  std::size_t depth = 0;
};

/// The agent's copy lets it change what lies among another user's files. The owner may be unable to
/// do the same, or to read the file that a rename has carried off.
bool is_beyond_owner(const Fd& directory, const std::string& name) {
  const auto is_closed = [&](const char* entry, int rights) {
    struct stat status {};
    return ::fstatat(directory.get(), entry, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_uid != ::geteuid() &&
           ::faccessat(directory.get(), entry, rights, AT_EACCESS | AT_SYMLINK_NOFOLLOW) < 0;
  };
  return directory && (is_closed(".", W_OK) || is_closed(name.c_str(), R_OK));
}

class Scanner {
 public:
  explicit Scanner(const Fd& changes) : marks_(changes) {}

  void scan(const ScanPlace& place) {
    std::set<std::string> names;
    for (auto& name : names_in(place.upper)) names.insert(std::move(name));
    if (place.opaque) {
      for (auto& name : names_in(place.project)) names.insert(std::move(name));
    }
    for (const auto& name : names) scan_entry(place, name);
  }

  std::vector<Change> changes;

 private:
  void scan_entry(const ScanPlace& place, const std::string& name) {
    Change change{join_path(place.path, name), entry_state(place.project, name),
                  entry_state(place.upper, name)};
    std::int64_t since =
        change.after.exists() ? marks_.since(change.path, place.since) : place.since;
    if (place.opaque) since = std::min(since, place.since);
    change.since = since;
    // A whiteout is a deletion. Sockets and FIFOs belong to a running program and are not carried.
    if (change.after.type == EntryType::kSpecial) {
      if (change.before.type == EntryType::kSpecial && !is_whiteout(place.upper, name)) return;
      change.after = {};
    }

    const bool is_pinned =
        change.after.exists() && is_within(change.path, ".git") && is_pin(place.upper, name);
    if (is_pinned && !change.after.is_directory()) return;

    ScanPlace inner{.path = change.path, .since = since, .depth = place.depth + 1};
    if (inner.depth <= kMaxReviewDepth) {
      if (change.after.is_directory()) inner.upper = open_subdirectory(place.upper, name);
      if (change.before.is_directory()) inner.project = open_subdirectory(place.project, name);
    }
    inner.opaque = place.opaque || !inner.upper || is_opaque(inner.upper);

    const std::optional<bool> same = is_same(place, name, change);
    if (!same || change.after.is_directory() != static_cast<bool>(inner.upper) ||
        change.before.is_directory() != static_cast<bool>(inner.project)) {
      change.hold = Hold::kUnreadable;
      return changes.push_back(std::move(change));
    }
    // A pinned directory that the owner lacks is made only for what the agent has put in it.
    if (is_pinned && !change.before.exists()) {
      changes.push_back(change);
      scan(inner);
      if (changes.back().path == change.path) changes.pop_back();
      return;
    }
    if (!*same && !(is_pinned && change.before.is_directory())) {
      if (owner_changed(change, since)) change.hold = Hold::kConflict;
      if (is_beyond_owner(place.project, name)) change.hold = Hold::kUnreadable;
      changes.push_back(std::move(change));
    }
    if (inner.upper || inner.project) scan(inner);
  }

  /// Whether both sides have the same entry. Returns nothing if one cannot be read.
  static std::optional<bool> is_same(const ScanPlace& place, const std::string& name,
                                     const Change& change) {
    if (change.after.type == EntryType::kFile && !open_regular(place.upper, name))
      return std::nullopt;
    if (change.before.type != change.after.type) return false;
    if (!change.after.exists()) return true;
    const auto same = same_contents(place.upper, place.project, name, change.after.type);
    return same ? std::optional(*same && change.before.mode == change.after.mode) : std::nullopt;
  }

  static bool owner_changed(const Change& change, std::int64_t since) {
    if (!change.before.exists() || change.before.changed < since) return false;
    // A directory's times move with its entries, which are judged one by one.
    return !change.before.is_directory() ||
           (change.after.is_directory() && change.before.changed != change.before.modified);
  }

  Marks marks_;
};

}  // namespace

std::vector<Change> scan_changes(const ReviewSides& sides) {
  Scanner scanner(sides.changes);
  scanner.scan({duplicate(sides.upper.get()), duplicate(sides.project.get())});
  return std::move(scanner.changes);
}

void spread_holds(std::vector<Change>& changes) {
  std::unordered_map<std::string, Change*> by_path;
  for (auto& change : changes) by_path[change.path] = &change;
  const auto parent_of = [&](const Change& change) -> Change* {
    const auto found = by_path.find(parent_path(change.path));
    return found == by_path.end() ? nullptr : found->second;
  };
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    Change* parent = parent_of(*change);
    if (parent != nullptr && parent->hold == Hold::kNone && !parent->after.is_directory())
      parent->hold = change->hold;
  }
  for (auto& change : changes) {
    const Change* parent = parent_of(change);
    if (parent != nullptr && change.hold == Hold::kNone && !parent->before.is_directory())
      change.hold = parent->hold;
  }
}

}  // namespace agentuser::owner::review
