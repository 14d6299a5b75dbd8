#include "lib/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "lib/base/error.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace agentuser::inline base {
namespace {

std::optional<std::uint64_t> mount_id_of(int fd) {
  struct statx status {};
  if (::statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status) < 0) return std::nullopt;
  return status.stx_mnt_id;
}

Fd failed_open(int number) {
  errno = number;
  return {};
}

}  // namespace

bool is_within(std::string_view path, std::string_view directory) {
  if (directory == "/") return path.starts_with('/');
  return path.starts_with(directory) &&
         (path.size() == directory.size() || path[directory.size()] == '/');
}

bool is_within_any(std::string_view path, const std::vector<std::string>& directories) {
  return std::ranges::any_of(
      directories, [&](const std::string& directory) { return is_within(path, directory); });
}

bool paths_overlap(std::string_view one, std::string_view other) {
  return is_within(one, other) || is_within(other, one);
}

bool is_normal_path(std::string_view path) {
  if (path == "/") return true;
  if (!path.starts_with('/') || path.find('\0') != std::string_view::npos) return false;
  return std::ranges::none_of(split(path.substr(1), '/'), [](const std::string& part) {
    return part.empty() || part == "." || part == "..";
  });
}

std::string parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string base_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string join_path(std::string_view directory, std::string_view name) {
  std::string path(directory);
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path.append(name);
}

Fd open_file(const std::string& path, int flags, mode_t mode) {
  return Fd(check(::open(path.c_str(), flags | O_CLOEXEC, mode), "open", path));
}

Fd open_beneath(int directory, std::string_view relative, int flags, bool cross_mounts) {
  if (relative.starts_with('/')) return failed_open(EXDEV);
  const auto parts = split(relative.empty() ? "." : relative, '/');
  const auto mount = cross_mounts ? std::nullopt : mount_id_of(directory);
  if (!cross_mounts && !mount) return {};
  Fd current;
  for (const auto& part : parts) {
    if (part == "..") return failed_open(EXDEV);
    const int step = &part == &parts.back() ? flags : O_PATH;
    current = Fd(::openat(current ? current.get() : directory, part.c_str(),
                          step | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (!current) return {};
    // With O_PATH, O_NOFOLLOW opens the link itself instead of failing.
    if ((step & O_PATH) != 0 && S_ISLNK(stat_of(current.get()).st_mode)) return failed_open(ELOOP);
    if (mount && mount_id_of(current.get()) != mount) return failed_open(EXDEV);
  }
  return current;
}

bool path_exists(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0;
}

std::string read_file(const std::string& path, std::size_t limit) {
  return read_all(open_file(path, O_RDONLY).get(), limit, path);
}

std::optional<std::string> read_file_if_present(const std::string& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  return read_all(check(file.get(), "open", path), limit, path);
}

void replace_file(const std::string& path, std::string_view contents, mode_t mode) {
  const std::string directory = parent_path(path);
  std::string temporary = join_path(directory, ".new-XXXXXX");
  const Fd file(check(::mkostemp(temporary.data(), O_CLOEXEC), "write", path));
  try {
    write_all(file.get(), contents);
    check(::fchmod(file.get(), mode), "set the mode of", path);
    check(::fsync(file.get()), "write", path);
    check(::rename(temporary.c_str(), path.c_str()), "replace", path);
  } catch (const SystemError& error) {
    ::unlink(temporary.c_str());
    throw SystemError("cannot write " + path, error.number());
  }
  check(::fsync(open_file(directory, O_RDONLY | O_DIRECTORY).get()), "write", directory);
}

void remove_file(const std::string& path) {
  if (::unlink(path.c_str()) < 0 && errno != ENOENT) throw_errno("remove", path);
}

void make_directory(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) < 0 && errno != EEXIST) throw_errno("make", path);
  check(::chmod(path.c_str(), mode), "set the mode of", path);
}

std::vector<std::string> list_directory(const std::string& path) {
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> directory(::opendir(path.c_str()), close);
  if (!directory && errno == ENOENT) return {};
  if (!directory) throw_errno("list", path);
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

void remove_tree(const std::string& path) {
  // coreutils' walk is relative to descriptors and has no limit on depth.
  if (path_exists(path)) run_checked({"/bin/rm", "-rf", "--one-file-system", "--", path});
}

}  // namespace agentuser::inline base
