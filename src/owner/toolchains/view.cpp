#include "owner/toolchains/view.h"

#include <fmt/format.h>

namespace agentuser::owner::toolchains {
namespace {

constexpr std::size_t kMaxPathsInNote = 5;

std::string listed(const std::set<std::string>& paths, const OwnerFiles& files) {
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    if (!has_ancestor_in(paths, path)) names.push_back(files.abbreviated(path));
  }
  if (names.size() <= kMaxPathsInNote) return join(names, ", ");
  const std::size_t others = names.size() - kMaxPathsInNote;
  names.resize(kMaxPathsInNote);
  return fmt::format("{} and {} more", join(names, ", "), others);
}

}  // namespace

View::View(const OwnerFiles& files, const ToolsRequest& request)
    : files_(files), request_(request), places_(files, request.environment) {
  for (const std::string& path : request.settings.expose) {
    const auto resolved = files.resolve(path);
    if (!resolved) continue;
    exposed_by_settings_.push_back(resolved->path);
    // It is mounted at its real path, and should be found by the owner's spelling too.
    keep_links(*resolved);
  }
}

bool View::is_visible(const std::string& path) const {
  return is_system_path(path) || is_within_any(path, exposed_by_settings_) ||
         shown_.contains(path) || has_ancestor_in(shown_, path);
}

bool View::is_in_home(const std::string& path) const {
  return is_within(path, files_.home()) || is_within(path, request_.owner.home);
}

// Returns the git checkout of another project that holds `path`. Version managers are checkouts
// too, and so is many a ~/bin, so hidden directories and "bin" do not count.
std::optional<std::string> View::checkout_around(const std::string& path) const {
  for (std::string at = path; !is_within(files_.home(), at); at = parent_path(at)) {
    if (!files_.is_hidden(at) && base_name(at) != "bin" && files_.exists(join_path(at, ".git")))
      return at;
  }
  return std::nullopt;
}

std::optional<std::string> View::why_not_shown(const std::string& path) const {
  if (places_.touches_key_store(path) || (is_directory(path) && places_.is_common(path)) ||
      (is_private_name(base_name(path)) && !is_program(path))) {
    return "may hold credentials or history";
  }
  if (files_.holds_untrusted(path)) return "holds an agent's project";
  if (!is_in_home(path) && !is_within_any(path, request_.expose_roots)) {
    struct stat status {};
    if (is_sandbox_own(path)) return "is in a system directory";
    if (::stat(path.c_str(), &status) != 0 || status.st_uid != request_.owner.uid) {
      return "is neither yours nor under the policy's expose_roots";
    }
  }
  if (checkout_around(path)) return "is part of another project (--expose shares it)";
  if (shown_.size() >= kMaxExposed)
    return fmt::format("is past the limit of {} mounts", kMaxExposed);
  return std::nullopt;
}

bool View::show(const std::string& path) {
  const auto resolved = files_.resolve(path);
  if (!resolved) return false;
  const std::string& real = resolved->path;
  if (!is_visible(real)) {
    if (const auto reason = why_not_shown(real)) {
      refused_[*reason].insert(checkout_around(real).value_or(real));
      return false;
    }
    shown_.insert(real);
    for (const std::string& name : files_.list(real)) {
      // git-credentials-helper and the like are programs, and no secret.
      const std::string entry = join_path(real, name);
      if (is_private_name(name) && (name.starts_with('.') || !is_program(entry))) hide(entry);
    }
  }
  keep_links(*resolved);
  return true;
}

void View::hide(const std::string& pattern) {
  for (const std::string& path : files_.matches(pattern)) {
    if (const auto resolved = files_.resolve(path)) hidden_.insert(resolved->path);
  }
}

void View::keep_links(const Resolved& resolved) {
  for (const auto& link : resolved.links) {
    if (is_in_home(link.first)) links_.insert(link);
  }
}

std::optional<std::string> View::path_inside(const std::string& path) {
  const auto resolved = files_.resolve(path);
  if (!resolved) return std::nullopt;
  const std::string& real = resolved->path;
  const auto holds_part = [&](const auto& sorted, const auto& path_of_item) {
    const auto below = sorted.lower_bound(real + "/");
    return below != sorted.end() && is_within(path_of_item(*below), real);
  };
  if (!is_visible(real) && !holds_part(shown_, [](const auto& item) { return item; }) &&
      !holds_part(links_, [](const auto& item) { return item.first; })) {
    return std::nullopt;
  }
  keep_links(*resolved);
  const bool links_work = std::ranges::all_of(resolved->links, [&](const auto& link) {
    return is_in_home(link.first) || is_visible(link.first);
  });
  return links_work && is_normal_path(path) ? path : real;
}

void View::finish(OwnerTools& tools) const {
  for (const std::string& path : shown_) {
    if (!has_ancestor_in(shown_, path)) tools.expose.push_back(path);
  }
  for (const std::string& path : hidden_) {
    if (is_visible(path) && !has_ancestor_in(hidden_, path)) tools.hide.push_back(path);
  }
  for (const auto& link : links_) {
    if (!is_visible(link.first)) tools.links.emplace_back(link);
  }
  for (const auto& [reason, paths] : refused_) {
    tools.notes.push_back(
        fmt::format("The agent does not get what {}: {}.", reason, listed(paths, files_)));
  }
}

}  // namespace agentuser::owner::toolchains
