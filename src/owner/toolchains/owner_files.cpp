#include "owner/toolchains/owner_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>

#include "lib/base/error.h"
#include "lib/base/symlinks.h"
#include "lib/base/text.h"

namespace agentuser::owner::toolchains {

OwnerFiles::OwnerFiles(std::string home, std::vector<std::string> untrusted)
    : named_home_(std::move(home)), untrusted_(std::move(untrusted)) {
  while (named_home_.size() > 1 && named_home_.ends_with('/')) named_home_.pop_back();
  std::error_code error;
  home_ = std::filesystem::canonical(named_home_, error);
  if (error) home_ = named_home_;
}

std::string OwnerFiles::abbreviated(const std::string& path) const {
  for (const std::string& home : {home_, named_home_}) {
    if (is_within(path, home)) return "~" + path.substr(home.size());
  }
  return path;
}

bool OwnerFiles::is_untrusted(const std::string& path) const {
  return is_within_any(path, untrusted_);
}

bool OwnerFiles::holds_untrusted(const std::string& path) const {
  return std::ranges::any_of(untrusted_,
                             [&](const std::string& tree) { return is_within(tree, path); });
}

// NOLINTBEGIN(misc-no-recursion): each round has one name less.
std::optional<Resolved> OwnerFiles::resolve(const std::string& path) const {
  if (!path.starts_with('/') || path.find('\0') != std::string::npos) return std::nullopt;
  if (const auto known = resolved_.find(path); known != resolved_.end()) return known->second;
  return resolved_.emplace(path, resolve_from_parent(path)).first->second;
}

// Most paths share their directories, and are no symlink themselves.
std::optional<Resolved> OwnerFiles::resolve_from_parent(const std::string& path) const {
  constexpr std::size_t kLongestByParts = 512;
  const std::size_t slash = path.rfind('/');
  const std::string name = path.substr(slash + 1);
  if (slash == 0 || name.empty() || name == "." || name == ".." || path.size() > kLongestByParts ||
      is_within(named_home_, path)) {
    return follow(path);
  }
  std::optional<Resolved> resolved = resolve(path.substr(0, slash));
  if (!resolved) return std::nullopt;
  resolved->path = join_path(resolved->path, name);
  struct stat status {};
  if (is_untrusted(resolved->path) || ::lstat(resolved->path.c_str(), &status) != 0)
    return std::nullopt;
  return S_ISLNK(status.st_mode) ? follow(path) : resolved;
}
// NOLINTEND(misc-no-recursion)

std::optional<Resolved> OwnerFiles::follow(const std::string& path) const {
  Resolved result;
  // However the home is reached (/home itself may be the symlink), one link stands for that.
  const auto through_real_home = [&](const std::string& absolute) {
    if (named_home_ == home_ || !is_within(absolute, named_home_)) return absolute;
    result.links.emplace_back(named_home_, home_);
    return home_ + absolute.substr(named_home_.size());
  };
  const auto is_trusted = [&](const PathStep& step) {
    if (step.is_symlink()) result.links.emplace_back(step.path, step.target);
    return step.exists && !is_untrusted(step.path);
  };
  const auto real = resolve_path(path, is_trusted, through_real_home);
  if (!real) return std::nullopt;
  result.path = *real;
  return result;
}

bool OwnerFiles::links_into_untrusted(const std::string& path) const {
  bool is_linked = false;
  const auto is_trusted = [&](const PathStep& step) {
    is_linked = is_linked || (step.is_symlink() && !is_within(named_home_, step.path));
    return !is_untrusted(step.path);
  };
  return path.starts_with('/') && !resolve_path(path, is_trusted) && is_linked;
}

std::optional<std::string> OwnerFiles::untrusted_match(const std::string& pattern) const {
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it is unsafe only with GLOB_TILDE.
  ::glob(pattern.c_str(), GLOB_NOCHECK, nullptr, &found);
  const std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  for (const std::string& path : paths) {
    bool is_inside = false;
    resolve_path(path, [&](const PathStep& step) {
      is_inside = is_inside || is_untrusted(step.path);
      return !is_inside;
    });
    if (is_inside) return path;
  }
  return std::nullopt;
}

std::optional<std::string> OwnerFiles::read(const std::string& path, std::size_t limit) const {
  const auto resolved = resolve(path);
  struct stat status {};
  if (!resolved || ::stat(resolved->path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  const Fd file(::open(resolved->path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string contents(std::min(limit, static_cast<std::size_t>(status.st_size)), '\0');
  std::size_t filled = 0;
  while (filled < contents.size()) {
    const ssize_t size =
        TEMP_FAILURE_RETRY(::read(file.get(), contents.data() + filled, contents.size() - filled));
    if (size < 0) return std::nullopt;
    if (size == 0) break;
    filled += static_cast<std::size_t>(size);
  }
  contents.resize(filled);
  return contents;
}

std::string OwnerFiles::read_text(const std::string& path) const {
  return plain_text(read(path).value_or(""));
}

std::vector<std::string> OwnerFiles::list(const std::string& directory) const {
  const auto resolved = resolve(directory);
  if (!resolved || !is_directory(resolved->path)) return {};
  try {
    return list_directory(resolved->path);
  } catch (const SystemError&) {
    return {};
  }
}

std::vector<std::string> OwnerFiles::matches(const std::string& pattern) const {
  if (!pattern.starts_with('/')) return {};
  std::vector<std::string> paths = {"/"};
  for (const std::string& part : split(pattern, '/')) {
    if (part.empty()) continue;
    std::vector<std::string> longer;
    for (const std::string& path : paths) {
      if (part.find('*') == std::string::npos) {
        longer.push_back(join_path(path, part));
        continue;
      }
      for (const std::string& name : list(path)) {
        if (::fnmatch(part.c_str(), name.c_str(), 0) == 0) longer.push_back(join_path(path, name));
      }
    }
    paths = std::move(longer);
  }
  std::erase_if(paths, [&](const std::string& path) { return !exists(path); });
  return paths;
}

std::string plain_text(std::string bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  std::erase(bytes, '\r');
  return bytes;
}

bool is_regular_file(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_directory(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_program(const std::string& path) {
  return is_regular_file(path) && ::access(path.c_str(), X_OK) == 0;
}

bool has_ancestor_in(const std::set<std::string>& paths, std::string path) {
  while (path != "/") {
    path = parent_path(path);
    if (paths.contains(path)) return true;
  }
  return false;
}

}  // namespace agentuser::owner::toolchains
