#include "lib/base/symlinks.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::inline base {

std::optional<std::string> resolve_path(const std::string& path, const PathJudge& judge,
                                        const PathRespelling& respell) {
  // This is the kernel's own limit.
  constexpr int kMaxLinks = 40;
  std::string resolved = "/";
  std::vector<std::string> pending;
  const auto push = [&](const std::string& text) {
    if (text.starts_with('/')) resolved = "/";
    const auto names = split(respell && text.starts_with('/') ? respell(text) : text, '/');
    pending.insert(pending.end(), names.rbegin(), names.rend());
  };
  push(path);
  std::array<char, PATH_MAX> buffer{};
  for (int links = 0; !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (name == "..") resolved = parent_path(resolved);
    if (name.empty() || name == "." || name == "..") continue;
    const std::string next = join_path(resolved, name);
    if (next.size() >= PATH_MAX) return std::nullopt;
    const ssize_t size = ::readlink(next.c_str(), buffer.data(), buffer.size());
    const bool exists = size >= 0 || errno == EINVAL;
    const std::string target(buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0);
    if (judge && !judge({next, exists, target})) return std::nullopt;
    if (target.empty()) {
      resolved = next;
    } else {
      if (++links > kMaxLinks) return std::nullopt;
      push(target);
    }
  }
  return resolved;
}

}  // namespace agentuser::inline base
