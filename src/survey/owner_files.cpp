#include "survey/owner_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace agentuser {
namespace {

// The kernel's own limit.
constexpr std::size_t kMaxSymlinks = 40;

void push_components(const std::string& path, std::vector<std::string>& pending) {
  const std::vector<std::string> names = split(path, '/');
  pending.insert(pending.end(), names.rbegin(), names.rend());
}

}  // namespace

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

std::optional<Resolved> OwnerFiles::resolve(const std::string& path) const {
  if (!path.starts_with('/') || path.find('\0') != std::string::npos) return std::nullopt;
  Resolved result;
  std::vector<std::string> pending;
  // However the home is reached (/home itself may be the symlink), one link stands for that.
  const auto restart_at = [&](const std::string& absolute) {
    const bool in_home = named_home_ != home_ && is_within(absolute, named_home_);
    if (in_home) result.links.emplace_back(named_home_, home_);
    result.path = in_home ? home_ : "/";
    push_components(absolute.substr(in_home ? named_home_.size() : 0), pending);
  };
  restart_at(path);

  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (name.empty() || name == ".") continue;
    const std::string next = name == ".." ? parent_path(result.path) : join_path(result.path, name);
    if (is_untrusted(next)) return std::nullopt;
    std::array<char, PATH_MAX> buffer;  // NOLINT(*-member-init): filled by the next line.
    const ssize_t size = ::readlink(next.c_str(), buffer.data(), buffer.size());
    if (size < 0) {
      if (errno != EINVAL) return std::nullopt;
      result.path = next;
      continue;
    }
    if (result.links.size() >= kMaxSymlinks) return std::nullopt;
    const std::string target(buffer.data(), static_cast<std::size_t>(size));
    result.links.emplace_back(next, target);
    if (target.starts_with('/')) {
      restart_at(target);
    } else {
      push_components(target, pending);
    }
  }
  return result;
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
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = read(path).value_or("");
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::erase(text, '\r');
  return text;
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

bool is_directory(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_program(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         ::access(path.c_str(), X_OK) == 0;
}

bool is_within_any(std::string_view path, const std::vector<std::string>& directories) {
  return std::ranges::any_of(
      directories, [&](const std::string& directory) { return is_within(path, directory); });
}

bool has_ancestor_in(const std::set<std::string>& paths, std::string path) {
  while (path != "/") {
    path = parent_path(path);
    if (paths.contains(path)) return true;
  }
  return false;
}

}  // namespace agentuser
