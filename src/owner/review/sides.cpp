#include "owner/review/sides.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <climits>

#include "lib/protocol/keeper_state.h"
#include "lib/tree/open_tree.h"
#include "lib/tree/patterns.h"

namespace agentuser::owner::review {
namespace {

std::int64_t nanoseconds_of(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

EntryType entry_type_of(mode_t mode) {
  if (S_ISREG(mode)) return EntryType::kFile;
  if (S_ISDIR(mode)) return EntryType::kDirectory;
  return S_ISLNK(mode) ? EntryType::kSymlink : EntryType::kSpecial;
}

}  // namespace

ReviewSides open_sides(const ReviewJob& job, Fd changes) {
  const KeeperConfig& config = job.config;
  ReviewSides sides{.project_path = config.trees.at(0).path,
                    .changes = std::move(changes),
                    .rules = {config.git, tree::patterns_in(config.trees, config.protect)},
                    .owners_home = config.owner.home};
  sides.rules.settings.emplace(job.local_presets);
  for (const Cover& cover : parse_keeper_state(job.stored).covers) {
    if (cover.kind != CoverKind::kPin && cover.path.starts_with(sides.project_path + "/")) {
      sides.rules.paths.push_back(cover.path.substr(sides.project_path.size() + 1));
    }
  }
  sides.project = open_beneath(open_file("/", O_PATH).get(), sides.project_path.substr(1),
                               O_RDONLY | O_DIRECTORY);
  if (!sides.project) {
    throw Error("cannot open " + sides.project_path + ": it was moved or deleted",
                "put it back, or agentuser modify " + config.name + " --project DIR");
  }
  // Beside an empty mount point, the agent's deletions would not count as changes.
  if (const SharedTree& project = config.trees.front();
      stat_of(sides.project.get()).st_ino != project.inode && !tree::is_mounted(project)) {
    throw Error("nothing is mounted at " + *project.mount_point,
                "mount it again, or agentuser modify " + config.name + " --project DIR");
  }
  sides.upper = open_subdirectory(sides.changes, kUpperName);
  if (!sides.upper)
    throw Error("the agent has made the top of its copy unreadable",
                "agentuser run NAME -- chmod u+rx \"$PWD\"");
  return sides;
}

bool agent_has(const ReviewSides& sides, const std::string& path) {
  return static_cast<bool>(open_beneath(sides.upper.get(), path, O_PATH));
}

EntryState entry_state(const Fd& directory, const std::string& name) {
  struct stat status {};
  if (!directory) return {};
  if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0) {
    if (errno == ENOENT) return {};
    throw_errno("examine", name);
  }
  return {entry_type_of(status.st_mode),
          status.st_mode & 0777,
          static_cast<std::uint64_t>(status.st_size),
          status.st_ino,
          nanoseconds_of(status.st_mtim),
          nanoseconds_of(status.st_ctim)};
}

bool is_whiteout(const Fd& directory, const std::string& name) {
  struct stat status {};
  return ::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISCHR(status.st_mode) && status.st_rdev == 0;
}

bool is_opaque(const Fd& directory) {
  char value = 0;
  return ::fgetxattr(directory.get(), kOpaqueAttribute, &value, 1) == 1 && value == 'y';
}

Fd open_subdirectory(const Fd& directory, const std::string& name) {
  Fd opened = directory ? open_beneath(directory.get(), name, O_RDONLY | O_DIRECTORY, false) : Fd();
  return opened && ::faccessat(opened.get(), ".", X_OK, AT_EACCESS) == 0 ? std::move(opened) : Fd();
}

std::vector<std::string> names_in(const Fd& directory) {
  return directory ? list_directory(proc_path(directory.get())) : std::vector<std::string>{};
}

Fd open_regular(const Fd& directory, const std::string& relative) {
  // Non-blocking, because a running agent can put a FIFO there.
  Fd file = open_beneath(directory.get(), relative, O_RDONLY | O_NONBLOCK | O_NOCTTY, false);
  return file && S_ISREG(stat_of(file.get()).st_mode) ? std::move(file) : Fd();
}

std::string link_target(const Fd& directory, const std::string& name) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size =
      check(::readlinkat(directory.get(), name.c_str(), target.data(), target.size()),
            "read the link", name);
  return {target.data(), static_cast<std::size_t>(size)};
}

Fd open_parent(const Fd& top, const std::string& relative) {
  Fd parent = open_beneath(top.get(), parent_path(relative), O_RDONLY | O_DIRECTORY, false);
  check(parent.get(), "open the directory of", relative);
  return parent;
}

std::optional<bool> same_contents(const Fd& one, const Fd& other, const std::string& name,
                                  EntryType type) {
  if (type == EntryType::kSymlink) return link_target(one, name) == link_target(other, name);
  if (type != EntryType::kFile) return true;
  const std::array files{open_regular(one, name), open_regular(other, name)};
  if (!files[0] || !files[1]) return std::nullopt;
  if (stat_of(files[0].get()).st_size != stat_of(files[1].get()).st_size) return false;
  const auto next_block = [&](const Fd& file) {
    std::string block(1U << 16U, '\0');
    block.resize(static_cast<std::size_t>(
        check(::read(file.get(), block.data(), block.size()), "read", name)));
    return block;
  };
  for (;;) {
    const std::string block = next_block(files[0]);
    if (block != next_block(files[1])) return false;
    if (block.empty()) return true;
  }
}

bool is_under_any(const std::string& relative, const std::vector<std::string>& paths) {
  return std::ranges::any_of(paths,
                             [&](const std::string& path) { return is_within(relative, path); });
}

Writable::Writable(const Fd& directory) : directory_(directory.get()) {
  const mode_t mode = stat_of(directory_).st_mode & 07777;
  if ((mode & S_IWUSR) == 0 && ::fchmod(directory_, mode | S_IWUSR) == 0) mode_ = mode;
}

Writable::~Writable() {
  if (mode_) ::fchmod(directory_, *mode_);
}

}  // namespace agentuser::owner::review
