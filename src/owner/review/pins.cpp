#include "owner/review/pins.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "owner/review/commits.h"
#include "owner/review/scan.h"

namespace agentuser::owner::review {
namespace {

/// It holds the file's time, so that a write in place ends the pin as a rename over it does. The
/// agent can set it too, which only keeps a change of its own from being applied.
constexpr char kPinAttribute[] = "user.agentuser.pin";
constexpr char kHeadPath[] = ".git/HEAD";
constexpr char kIndexPath[] = ".git/index";
constexpr std::size_t kLargestPinnedFile = 128U << 20U;

/// It holds "REF ID", where the agent cannot reach it.
std::string base_file(const ReviewSides& sides) {
  return join_path(proc_path(sides.changes.get()), join_path(kMarksName, "base"));
}

std::string pin_value(const Fd& entry) {
  const struct stat status = stat_of(entry.get());
  if (S_ISDIR(status.st_mode)) return "directory";
  return std::to_string(status.st_mtim.tv_sec) + "." + std::to_string(status.st_mtim.tv_nsec);
}

void mark_as_pin(const Fd& entry) {
  const std::string value = pin_value(entry);
  check(::fsetxattr(entry.get(), kPinAttribute, value.data(), value.size(), 0), "pin git's HEAD");
}

/// Returns the agent's directory at `path`, or nothing if it no longer shows the owner's entries.
Fd pin_directory(const ReviewSides& sides, const std::string& path) {
  Fd directory = duplicate(sides.upper.get());
  std::string walked;
  for (const std::string& name : split(path, '/')) {
    walked = join_path(walked, name);
    if (!entry_state(directory, name).exists()) {
      const Fd owners = open_subdirectory(sides.project, walked);
      if (::mkdirat(directory.get(), name.c_str(), S_IRWXU) < 0) return {};
      const Fd made = open_subdirectory(directory, name);
      mark_as_pin(made);
      if (owners) ::fchmod(made.get(), stat_of(owners.get()).st_mode & ACCESSPERMS);
    }
    directory = open_subdirectory(directory, name);
    if (!directory || is_opaque(directory)) return {};
  }
  return directory;
}

/// The file gets its name last, so that a crash leaves no half of one.
bool pin_file(const ReviewSides& sides, const std::string& path, const std::string& text,
              const Fd& like) {
  const Fd directory = pin_directory(sides, parent_path(path));
  if (!directory || entry_state(directory, base_name(path)).exists()) return false;
  const Fd file(::openat(directory.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  write_all(check(file.get(), "pin", path), text);
  // git compares the index's time with those of the files.
  const struct stat status = stat_of(like.get());
  const std::array times{status.st_mtim, status.st_mtim};
  check(::futimens(file.get(), times.data()), "pin", path);
  mark_as_pin(file);
  check(::fchmod(file.get(), status.st_mode & ACCESSPERMS), "pin", path);
  check(::linkat(AT_FDCWD, proc_path(file.get()).c_str(), directory.get(), base_name(path).c_str(),
                 AT_SYMLINK_FOLLOW),
        "pin", path);
  return true;
}

bool has_staged(const ReviewSides& sides) try {
  const Fd index = open_regular(sides.upper, kIndexPath);
  if (!index) return true;
  const git::ScratchRepository scratch(owners_object_format(sides));
  scratch.borrow_objects(sides.project_path + "/.git");
  scratch.write("index", read_all(index.get(), kLargestPinnedFile, kIndexPath));
  scratch.run({"diff-index", "--cached", "--quiet", read_head(sides, Side::kAgent).id});
  return false;
} catch (const Error&) {
  return true;
}

}  // namespace

bool is_pin(const Fd& directory, const std::string& name) {
  const Fd entry = open_beneath(directory.get(), name, O_RDONLY | O_NONBLOCK | O_NOCTTY, false);
  std::array<char, 64> value{};
  const ssize_t size =
      entry ? ::fgetxattr(entry.get(), kPinAttribute, value.data(), value.size()) : -1;
  return size > 0 &&
         std::string_view(value.data(), static_cast<std::size_t>(size)) == pin_value(entry);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
bool holds_only_pins(const Fd& directory, std::size_t depth) {
  if (!directory || depth > kMaxReviewDepth) return false;
  for (const std::string& name : names_in(directory)) {
    if (!is_pin(directory, name) ||
        (entry_state(directory, name).is_directory() &&
         !holds_only_pins(open_subdirectory(directory, name), depth + 1))) {
      return false;
    }
  }
  return true;
}

std::vector<std::string> standing_pins(const ReviewSides& sides) {
  std::vector<std::string> pins{kHeadPath, read_head(sides, Side::kAgent).branch_path, kIndexPath};
  std::erase_if(pins, [&](const std::string& path) {
    return path.empty() || !open_regular(sides.upper, path) || !is_pin(sides.upper, path);
  });
  return pins;
}

bool is_head_pinned(const ReviewSides& sides) {
  if (!is_pin(sides.upper, kHeadPath)) return false;
  const std::string branch = read_head(sides, Side::kAgent).branch_path;
  return branch.empty() || is_pin(sides.upper, branch);
}

bool is_behind_owner(const ReviewSides& sides) {
  return is_head_pinned(sides) && read_head(sides, Side::kAgent) != read_head(sides, Side::kOwner);
}

std::optional<PinnedBranch> pinned_branch(const ReviewSides& sides) {
  const std::vector<std::string> base = words(read_file_if_present(base_file(sides)).value_or(""));
  if (base.size() != 2) return std::nullopt;
  const std::string owners = read_ref(sides, Side::kOwner, base[0]);
  return PinnedBranch{base[0],
                      owners != base[1] && owners != read_ref(sides, Side::kAgent, base[0])};
}

void release_pins(const ReviewSides& sides) {
  if (!is_head_pinned(sides)) return;
  const bool has_own_index = agent_has(sides, kIndexPath) && !is_pin(sides.upper, kIndexPath);
  if (!is_behind_owner(sides)) {
    // An index that the agent's git has refreshed saves it from reading every file again.
    if (has_own_index) return;
  } else if ((has_own_index && has_staged(sides)) ||
             std::ranges::any_of(scan_changes(sides), [](const Change& change) {
               return change.hold == Hold::kConflict && !is_within(change.path, ".git");
             })) {
    return;
  }
  // The index goes first, so that a crash never leaves it with a branch that follows the owner's.
  for (const std::string& path :
       {std::string(kIndexPath), read_head(sides, Side::kAgent).branch_path,
        std::string(kHeadPath)}) {
    if (!path.empty() && agent_has(sides, path))
      check(::unlinkat(open_parent(sides.upper, path).get(), base_name(path).c_str(), 0), "unpin",
            path);
  }
}

std::vector<std::string> make_pins(const ReviewSides& sides) {
  const Fd head_file = open_regular(sides.project, kHeadPath);
  // A pin in another user's repository would make the agent's copy of it writable.
  if (!head_file || stat_of(open_parent(sides.project, kHeadPath).get()).st_uid != ::geteuid() ||
      sides.rules.git == GitMode::kReadOnly || agent_has(sides, kHeadPath)) {
    return {};
  }
  const Head head = read_head(sides, Side::kAgent);
  std::vector<std::string> pinned;
  if (head.id.empty()) return pinned;
  const auto pin = [&](const std::string& path, const std::string& text, const Fd& like) {
    if (pin_file(sides, path, text, like)) pinned.push_back(path);
  };
  if (!head.branch_path.empty() && !agent_has(sides, head.branch_path)) {
    replace_file(base_file(sides), head.text.substr(head.text.find(' ') + 1) + " " + head.id, 0600);
    pin(head.branch_path, head.id + "\n", head_file);
  }
  if (const Fd index = open_regular(sides.project, kIndexPath);
      index && !agent_has(sides, kIndexPath))
    pin(kIndexPath, read_all(index.get(), kLargestPinnedFile, kIndexPath), index);
  pin(kHeadPath, head.text + "\n", head_file);
  return pinned;
}

}  // namespace agentuser::owner::review
