#include "lib/base/trusted_path.h"

#include <sys/stat.h>

#include <filesystem>

#include "lib/base/error.h"
#include "lib/base/symlinks.h"
#include "lib/base/text.h"

namespace agentuser::inline base {

void require_trusted(const std::string& path, std::string_view what, uid_t administrator) {
  const auto refuse = [&](const std::string& why, const std::string& remedy) {
    return Error(std::string(what) + " " + path + " is refused: " + why, remedy,
                 ErrorKind::kInvalid);
  };
  const auto check_step = [&](const std::string& step, bool is_last) {
    struct stat status {};
    check(::lstat(step.c_str(), &status), "read", step);
    if (status.st_uid != 0 && status.st_uid != administrator) {
      throw refuse(step + " does not belong to root", "sudo chown -h root " + shell_quote(step));
    }
    // In a sticky directory others can add names, but cannot replace the one that comes next.
    const bool is_sticky_ancestor =
        (status.st_mode & S_ISVTX) != 0 && S_ISDIR(status.st_mode) && !is_last;
    // With an ACL the group bits are its mask, so they cover every named entry.
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && !S_ISLNK(status.st_mode) &&
        !is_sticky_ancestor) {
      throw refuse("others than root can write " + step, "sudo chmod go-w " + shell_quote(step));
    }
  };
  const auto real = resolve_path(std::filesystem::absolute(path), [&](const PathStep& step) {
    check_step(step.path, false);
    return true;
  });
  if (!real) throw refuse("its symbolic links form a loop", {});
  check_step(*real, true);
}

}  // namespace agentuser::inline base
