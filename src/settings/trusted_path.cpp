#include "settings/trusted_path.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace agentuser {

void require_trusted(const std::string& path, std::string_view what, uid_t administrator) {
  constexpr int kMostLinks = 40;
  const auto refuse = [&](const std::string& why, const std::string& remedy) {
    return Error(fmt::format("{} {} is refused: {}", what, path, why), remedy, ErrorKind::kInvalid);
  };
  std::vector<std::string> pending = split(std::filesystem::absolute(path).string(), '/');
  std::string reached = "/";
  for (int links = 0; !pending.empty();) {
    const std::string name = pending.front();
    pending.erase(pending.begin());
    if (name.empty() || name == ".") continue;
    const std::string step = name == ".." ? parent_path(reached) : join_path(reached, name);
    struct stat status {};
    check(::lstat(step.c_str(), &status), "read", step);
    if (status.st_uid != 0 && status.st_uid != administrator) {
      throw refuse(step + " does not belong to root", "sudo chown -h root " + shell_quote(step));
    }
    if (S_ISLNK(status.st_mode)) {
      if (++links > kMostLinks) throw refuse("its symbolic links form a loop", {});
      const std::string target = std::filesystem::read_symlink(step).string();
      const auto parts = split(target, '/');
      pending.insert(pending.begin(), parts.begin(), parts.end());
      if (target.starts_with('/')) reached = "/";
      continue;
    }
    // In a sticky directory others can add names, but cannot replace the one that comes next.
    const bool is_sticky_ancestor = (status.st_mode & S_ISVTX) != 0 && S_ISDIR(status.st_mode) &&
                                    !pending.empty() && !pending.back().empty();
    // With an ACL the group bits are its mask, so they cover every named entry.
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && !is_sticky_ancestor) {
      throw refuse("others than root can write " + step, "sudo chmod go-w " + shell_quote(step));
    }
    reached = step;
  }
}

}  // namespace agentuser
