#include "lib/tree/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "lib/protocol/job.h"

namespace agentuser::tree {
namespace {

/// Levels further up are closed, and found again through "..".
constexpr std::size_t kOpenLevels = kMaxSharedDepth + 8;

struct WalkLevel {
  Fd directory;
  std::size_t path_length = 0;
  std::vector<ListedName> names;
  std::size_t next = 0;
  /// Set when the descriptor is closed.
  std::pair<dev_t, ino_t> identity;
};

std::pair<dev_t, ino_t> identity_of(int fd) {
  const struct stat status = stat_of(fd);
  return {status.st_dev, status.st_ino};
}

void reopen_parent(WalkLevel& parent, const WalkLevel& child) {
  parent.directory = Fd(::openat(child.directory.get(), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!parent.directory || identity_of(parent.directory.get()) != parent.identity) {
    throw Error("a directory was moved while it was being walked", "repeat the command");
  }
}

}  // namespace

std::vector<ListedName> list_names(int directory) {
  std::vector<ListedName> names;
  alignas(dirent64) std::array<char, 32768> buffer;  // NOLINT(*-member-init): filled by the kernel
  for (;;) {
    const ssize_t size = ::getdents64(directory, buffer.data(), buffer.size());
    if (size == 0 || (size < 0 && (errno == ENOENT || errno == ESTALE))) break;
    check(size, "list a directory");
    for (std::size_t at = 0; at < static_cast<std::size_t>(size);) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") {
        names.push_back({entry->d_ino, entry->d_type, std::string(name)});
      }
      at += entry->d_reclen;
    }
  }
  std::ranges::sort(names, {}, &ListedName::inode);
  return names;
}

void walk(int directory, const std::string& name, std::string path, const WalkVisitor& visit) {
  std::vector<WalkLevel> levels;
  const auto enter = [&](Fd opened) {
    if (!opened) return;
    auto names = list_names(opened.get());
    levels.push_back({std::move(opened), path.size(), std::move(names)});
    if (levels.size() <= kOpenLevels) return;
    WalkLevel& distant = levels[levels.size() - kOpenLevels - 1];
    if (distant.directory) distant.identity = identity_of(distant.directory.get());
    distant.directory.reset();
  };

  enter(visit({directory, name, DT_UNKNOWN, path, 0}));
  while (!levels.empty()) {
    WalkLevel& level = levels.back();
    if (level.next == level.names.size()) {
      if (levels.size() > 1 && !levels[levels.size() - 2].directory) {
        reopen_parent(levels[levels.size() - 2], level);
      }
      levels.pop_back();
      continue;
    }
    const ListedName& entry = level.names[level.next++];
    path.resize(level.path_length);
    path.append(1, '/').append(entry.name);
    enter(visit({level.directory.get(), entry.name, entry.type, path, levels.size()}));
  }
}

void ProgressCounter::step() {
  if (++count_ % 16 != 0 || !listener_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < interval_) return;
  last_ = now;
  listener_(count_);
}

ProgressCounter reporting_counter(const char* stage, std::uint64_t total) {
  return ProgressCounter([stage, total](std::uint64_t done) {
    report_progress({stage, done, total == 0 ? 0 : std::max(total, done)});
  });
}

void raise_descriptor_limit() {
  rlimit limit{};
  check(::getrlimit(RLIMIT_NOFILE, &limit), "read the descriptor limit");
  limit.rlim_cur = limit.rlim_max;
  check(::setrlimit(RLIMIT_NOFILE, &limit), "raise the descriptor limit");
}

}  // namespace agentuser::tree
