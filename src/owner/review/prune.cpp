#include "owner/review/prune.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/base/failpoint.h"
#include "owner/review/pins.h"

namespace agentuser::owner::review {
namespace {

void remove_from_upper(const Fd& directory, const std::string& name, std::size_t depth) {
  const EntryState state = entry_state(directory, name);
  const bool is_directory = state.is_directory();
  if (is_directory) {
    if (depth > kMaxReviewDepth)
      throw Error("the agent's directories nest more than 256 deep", "discard all of its changes");
    // A crash must leave nothing that looks like a change of the agent's. So the mode stays if it
    // can, and the directory stops being opaque before it lacks any entry.
    const Fd path = open_beneath(directory.get(), name, O_PATH | O_DIRECTORY);
    check(::chmod(proc_path(check(path.get(), "open", name)).c_str(), state.mode | S_IRWXU),
          "remove", name);
    const Fd inner = open_subdirectory(directory, name);
    if (is_opaque(inner)) check(::fremovexattr(inner.get(), kOpaqueAttribute), "remove", name);
    for (const auto& child : names_in(inner)) remove_from_upper(inner, child, depth + 1);
  }
  check(::unlinkat(directory.get(), name.c_str(), is_directory ? AT_REMOVEDIR : 0), "remove", name);
  owners_failpoint("copy-dropped");
}

/// Makes an opaque directory an ordinary one that looks the same, with a whiteout for each of the
/// owner's entries, so that those can be brought back one at a time.
void spell_out_deletions(const Fd& upper, const Fd& project) {
  for (const auto& name : names_in(project)) {
    if (!entry_state(upper, name).exists()) {
      check(::mknodat(upper.get(), name.c_str(), S_IFCHR, 0), "record the deletion of", name);
    } else if (const Fd inner = open_subdirectory(upper, name)) {
      const Writable writable(inner);
      check(::fsetxattr(inner.get(), kOpaqueAttribute, "y", 1, 0), "mark", name);
    }
  }
  check(::fremovexattr(upper.get(), kOpaqueAttribute), "unmark a directory");
}

class Pruner {
 public:
  explicit Pruner(const std::set<std::string>& kept) : kept_(kept) {}

  void prune(const Fd& upper, const Fd& project, const std::string& path, std::size_t depth) const {
    const Writable writable(upper);
    if (project && is_opaque(upper)) spell_out_deletions(upper, project);
    for (const auto& name : names_in(upper))
      prune_entry(upper, project, name, join_path(path, name), depth + 1);
  }

 private:
  [[nodiscard]] bool keeps_below(const std::string& path) const {
    const auto next = kept_.lower_bound(path + "/");
    return next != kept_.end() && next->starts_with(path + "/");
  }

  void prune_entry(const Fd& upper, const Fd& project, const std::string& name,
                   const std::string& path, std::size_t depth) const {
    const bool kept = kept_.contains(path);
    if (!kept && !keeps_below(path)) return remove_from_upper(upper, name, depth);
    if (depth > kMaxReviewDepth) return;
    const EntryState owners = entry_state(project, name);
    if (!kept && owners.is_directory() && !entry_state(upper, name).is_directory()) {
      // The directory comes back, and the deletions in it that are kept need a place.
      check(::unlinkat(upper.get(), name.c_str(), 0), "remove", path);
      check(::mkdirat(upper.get(), name.c_str(), S_IRWXU), "make", path);
      check(::fsetxattr(open_subdirectory(upper, name).get(), kOpaqueAttribute, "y", 1, 0), "mark",
            path);
    }
    const Fd inner = open_subdirectory(upper, name);
    const Fd owners_inner = open_subdirectory(project, name);
    // What could not be scanned is kept whole.
    if (!inner || owners.is_directory() != static_cast<bool>(owners_inner)) return;
    prune(inner, owners_inner, path, depth);
    // The copy of another user's directory is theirs, and has their mode already.
    if (!kept && owners.is_directory() && entry_state(upper, name).mode != owners.mode)
      check(::fchmod(inner.get(), owners.mode), "set the mode of", path);
  }

  const std::set<std::string>& kept_;
};

}  // namespace

void keep_only(const ReviewSides& sides, std::set<std::string> kept) {
  // An index or a commit of the agent's belongs with the HEAD that it was made on.
  if (kept.contains(".git/index")) {
    for (std::string& path : standing_pins(sides)) kept.insert(std::move(path));
  }
  Pruner(kept).prune(sides.upper, sides.project, "", 0);
}

}  // namespace agentuser::owner::review
