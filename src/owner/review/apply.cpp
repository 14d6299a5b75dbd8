#include "owner/review/apply.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cstdio>

#include "owner/review/pins.h"
#include "owner/review/prune.h"
#include "owner/review/scan.h"

namespace agentuser::owner::review {
namespace {

/// The name is always the same, so that repeating an interrupted `apply` removes what it left.
constexpr char kStagingName[] = ".agentuser-apply";

std::string applying_file(const ReviewSides& sides) {
  return join_path(proc_path(sides.changes.get()), kApplyingFile);
}

bool is_as_scanned(const Fd& parent, const Change& change) {
  const EntryState now = entry_state(parent, base_name(change.path));
  const EntryState& then = change.before;
  return now.type == then.type && now.inode == then.inode &&
         (now.is_directory() || (now.modified == then.modified && now.size == then.size));
}

/// A directory has to go before something else can take its name, and the other way round.
bool needs_removal(const Change& change) {
  return change.before.exists() &&
         (!change.after.exists() || change.before.is_directory() != change.after.is_directory());
}

void remove_entry(const ReviewSides& sides, Change& change) {
  const Fd parent = open_parent(sides.project, change.path);
  const Writable writable(parent);
  if (!is_as_scanned(parent, change)) {
    change.hold = Hold::kConflict;
  } else if (::unlinkat(parent.get(), base_name(change.path).c_str(),
                        change.before.is_directory() ? AT_REMOVEDIR : 0) < 0) {
    if (errno != ENOTEMPTY) throw_errno("remove", change.path);
    change.hold = Hold::kConflict;
  }
}

void stage_file(const ReviewSides& sides, const Fd& parent, const Change& change) {
  const Fd source = open_regular(sides.upper, change.path);
  check(source.get(), "read the agent's", change.path);
  const Fd copy(
      ::openat(parent.get(), kStagingName, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  check(copy.get(), "write", change.path);
  while (check(::sendfile(copy.get(), source.get(), nullptr, 1U << 30U), "write", change.path) >
         0) {
  }
  struct stat replaced {};
  if (::fstatat(parent.get(), base_name(change.path).c_str(), &replaced, AT_SYMLINK_NOFOLLOW) ==
      0) {
    // Keep the replaced file's group, or its group bits would come to apply to another group.
    if (::fchown(copy.get(), static_cast<uid_t>(-1), replaced.st_gid) < 0 && errno != EPERM)
      throw_errno("write", change.path);
    // Sync before replacing a file, or a power cut could leave neither version in the project.
    check(::fdatasync(copy.get()), "write", change.path);
  }
  check(::fchmod(copy.get(), change.after.mode), "write", change.path);
}

void place_entry(const ReviewSides& sides, Change& change) {
  const Fd parent = open_parent(sides.project, change.path);
  const Writable writable(parent);
  const std::string name = base_name(change.path);
  if (change.after.is_directory()) {
    if (change.before.is_directory() ||
        ::mkdirat(parent.get(), name.c_str(), change.after.mode | S_IRWXU) == 0)
      return;
    if (errno != EEXIST) throw_errno("make", change.path);
    change.hold = Hold::kConflict;
    return;
  }
  ::unlinkat(parent.get(), kStagingName, 0);
  try {
    if (change.after.type == EntryType::kFile) {
      stage_file(sides, parent, change);
    } else {
      check(::symlinkat(link_target(open_parent(sides.upper, change.path), name).c_str(),
                        parent.get(), kStagingName),
            "make", change.path);
    }
    const bool replaces = change.before.exists() && !needs_removal(change);
    if (replaces && !is_as_scanned(parent, change)) throw SystemError("it has changed", EEXIST);
    check(::renameat2(parent.get(), kStagingName, parent.get(), name.c_str(),
                      replaces ? 0 : RENAME_NOREPLACE),
          "replace", change.path);
  } catch (const SystemError& error) {
    ::unlinkat(parent.get(), kStagingName, 0);
    if (error.number() != EEXIST) throw;
    change.hold = Hold::kConflict;
  }
}

void set_directory_mode(const ReviewSides& sides, const Change& change) {
  const Fd directory =
      open_beneath(sides.project.get(), change.path, O_RDONLY | O_DIRECTORY, false);
  check(directory.get(), "open", change.path);
  const mode_t special = stat_of(directory.get()).st_mode & (S_ISGID | S_ISVTX);
  check(::fchmod(directory.get(), special | change.after.mode), "set the mode of", change.path);
}

}  // namespace

void apply_changes(const ReviewSides& sides, std::vector<Change>& changes) {
  for (auto& change : changes) {
    if (base_name(change.path) == kStagingName && change.after.exists())
      change.hold = Hold::kProtected;
  }
  spread_holds(changes);
  replace_file(applying_file(sides), "", 0600);
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    if (change->hold == Hold::kNone && needs_removal(*change)) remove_entry(sides, *change);
  }
  // Refs come last, so that none ever names an object that is not there yet.
  for (const bool refs : {false, true}) {
    for (auto& change : changes) {
      const bool is_ref =
          change.in_git && change.git != GitPart::kObject && !change.after.is_directory();
      if (change.hold != Hold::kNone || !change.after.exists() || is_ref != refs) continue;
      place_entry(sides, change);
      if (change.hold != Hold::kNone && change.after.is_directory()) spread_holds(changes);
    }
  }
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    if (change->hold == Hold::kNone && change->after.is_directory())
      set_directory_mode(sides, *change);
  }
  check(::syncfs(sides.project.get()), "write", sides.project_path);
}

void end_apply(const ReviewSides& sides, std::set<std::string> kept) {
  keep_only(sides, std::move(kept));
  remove_file(applying_file(sides));
}

bool is_applying(const ReviewSides& sides) { return path_exists(applying_file(sides)); }

void end_interrupted_apply(const ReviewSides& sides) {
  if (!is_applying(sides)) return;
  // The project's files may not be on the disk yet, and are about to be the only copies.
  check(::syncfs(sides.project.get()), "write", sides.project_path);
  std::set<std::string> kept;
  for (Change& change : scan_changes(sides)) kept.insert(std::move(change.path));
  // The owner may have committed since, so release_pins() decides about these.
  if (is_head_pinned(sides)) {
    for (std::string& path : standing_pins(sides)) kept.insert(std::move(path));
  }
  end_apply(sides, std::move(kept));
}

}  // namespace agentuser::owner::review
