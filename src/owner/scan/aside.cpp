#include "owner/scan/aside.h"

#include <unistd.h>

#include <cstdio>
#include <random>

namespace agentuser::owner::scan {
namespace {

/// git runs no hook with a dot in its name, and reads no other file by these names.
std::string unused_name(int directory, const std::string& name, const std::string& suffix) {
  constexpr std::size_t kLongestStem = 200;
  const std::string first = name.substr(0, kLongestStem) + suffix;
  std::string chosen = first;
  struct stat status {};
  while (::fstatat(directory, chosen.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
    // The suffix is random, so that the agent cannot take the names first.
    chosen = first + "-" + std::to_string(std::random_device{}());
  }
  return chosen;
}

bool write_new_file(int directory, const std::string& name, std::string_view contents) {
  const Fd file(::openat(directory, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) return false;
  if (::write(file.get(), contents.data(), contents.size()) ==
      static_cast<ssize_t>(contents.size()))
    return true;
  ::unlinkat(directory, name.c_str(), 0);
  return false;
}

bool rename_aside(int directory, const std::string& name, const std::string& aside,
                  const std::optional<std::string>& replacement) {
  if (replacement && write_new_file(directory, aside, *replacement) &&
      ::renameat2(directory, name.c_str(), directory, aside.c_str(), RENAME_EXCHANGE) == 0) {
    return true;
  }
  // NFS cannot exchange two names. On a full disk, the file that goes aside still has everything.
  if (::renameat(directory, name.c_str(), directory, aside.c_str()) < 0) return false;
  if (replacement) write_new_file(directory, name, *replacement);
  return true;
}

void take_away(ScanContext& context, const std::string& path,
               const std::optional<std::string>& replacement, bool keeps_it) {
  FileWarnings& warnings = context.state.warnings;
  if (const auto directory = context.trees.open_file(parent_path(path))) {
    const std::string aside = unused_name(directory->fd(), base_name(path), ".agentuser-aside");
    if (replacement && context.agent_may_run)
      context.replaced.insert(join_path(directory->id().str(), base_name(path)));
    context.before_own_write(path);
    context.before_own_write(join_path(parent_path(path), aside));
    const auto rename = [&] {
      return rename_aside(directory->fd(), base_name(path), aside, replacement);
    };
    const auto unlock = [&] {
      if (directory->uid() != context.config.owner.uid)
        return context.request_access(*directory, true);
      tree::unlock_directory(*directory);
      return true;
    };
    if (rename() || ((errno == EACCES || errno == EPERM) && unlock() && rename())) {
      warnings.remove(WarningKind::kNotMovedAside, path);
      if (keeps_it || ::unlinkat(directory->fd(), aside.c_str(), 0) < 0)
        warnings.add(WarningKind::kMovedAside, join_path(parent_path(path), aside));
      return;
    }
  }
  if (errno != ENOENT) warnings.add(WarningKind::kNotMovedAside, path);
}

}  // namespace

void move_aside(ScanContext& context, const std::string& path,
                const std::optional<std::string>& replacement) {
  take_away(context, path, replacement, true);
}

void replace_contents(ScanContext& context, const std::string& path, const std::string& contents) {
  take_away(context, path, contents, false);
}

}  // namespace agentuser::owner::scan
