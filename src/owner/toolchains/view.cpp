#include "owner/toolchains/view.h"

#include "lib/base/private_directories.h"
#include "lib/base/symlinks.h"
#include "lib/protocol/history.h"

#include <fmt/format.h>

#include "lib/base/agent_name.h"

namespace agentuser::owner::toolchains {

View::View(const OwnerFiles& files, const ToolsRequest& request, const Omissions& left_out)
    : files_(files),
      request_(request),
      left_out_(left_out),
      places_(files, request.environment),
      exposed_by_settings_(request.settings.system_expose) {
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

// Version managers are checkouts too, and so is many a ~/bin, so hidden directories and "bin" do
// not count.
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
  if (checkout_around(path)) return "is part of another project";
  if (shown_.size() >= kMaxExposed)
    return fmt::format("is past the limit of {} mounts", kMaxExposed);
  return std::nullopt;
}

bool View::holds_only_certificates(const std::string& path) const {
  const std::string text = path.ends_with(".pem") ? files_.read_text(path) : "";
  return text.find("BEGIN CERTIFICATE") != text.npos && text.find("PRIVATE KEY") == text.npos &&
         text.size() < kSmallFileLimit / 2;
}

bool View::show(const std::string& path) {
  const auto resolved = files_.resolve(path);
  if (!resolved) return false;
  const std::string& real = resolved->path;
  if (!is_visible(real)) {
    if (const auto reason = why_not_shown(real)) {
      refused_[*reason].insert(real);
      return false;
    }
    shown_.insert(real);
    for (const std::string& name : files_.list(real)) {
      // git-credentials-helper and the like are programs, and no secret.
      const std::string entry = join_path(real, name);
      if (is_private_name(name) && (name.starts_with('.') || !is_program(entry)) &&
          !holds_only_certificates(entry))
        hide(entry);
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

// A cover needs its directory at the start, and the first history may be made only later.
void View::hide_history() {
  const std::string typed = join_path(request_.owner.home, kHistoryDirectory);
  const std::string path = resolve_path(typed).value_or(typed);
  if (!is_visible(path) && !is_within_any(path, request_.trees)) return;
  make_private_directories(path);
  hidden_.insert(path);
}

void View::keep_links(const Resolved& resolved) {
  for (const auto& link : resolved.links) {
    if (is_in_home(link.first)) links_.insert(link);
  }
}

std::optional<std::string> View::path_inside(const std::string& path) {
  if (stores_.contains(path)) return path;
  const auto resolved = files_.resolve(path);
  if (!resolved) return std::nullopt;
  const std::string& real = resolved->path;
  const auto holds_part = [&](const auto& sorted, const auto& path_of_item) {
    const auto below = sorted.lower_bound(real + "/");
    return below != sorted.end() && is_within(path_of_item(*below), real);
  };
  if (!is_visible(real) && !stores_.contains(real) &&
      !holds_part(shown_, [](const auto& item) { return item; }) &&
      !holds_part(links_, [](const auto& item) { return item.first; })) {
    return std::nullopt;
  }
  keep_links(*resolved);
  const bool links_work = std::ranges::all_of(resolved->links, [&](const auto& link) {
    return is_in_home(link.first) || is_visible(link.first);
  });
  return links_work && is_normal_path(path) ? path : real;
}

bool View::works_inside(const std::string& path) {
  static const std::vector<std::string> kSystemState{"/etc", "/var/lib", "/dev", "/proc", "/sys"};
  const auto leads_home = [&](const auto& link) { return is_within(path, link.first); };
  if (is_within_any(path, request_.trees) || is_within_any(path, kSystemState) || path == "/tmp" ||
      std::ranges::any_of(links_to_home_, leads_home)) {
    return true;
  }
  const auto resolved = files_.resolve(path);
  if (!resolved) return !is_directory(path) && !is_regular_file(path);
  return is_visible(resolved->path) && path_inside(path) == path;
}

void View::link_to_home(const std::string& path, const std::string& target) {
  const auto parent = files_.resolve(parent_path(path));
  if (!parent || !is_in_home(parent->path)) return;
  keep_links(*parent);
  links_to_home_.emplace(join_path(parent->path, base_name(path)),
                         join_path(AgentName(request_.name).home(), target));
}

bool View::add_store(const std::string& path, const std::string& name) {
  if (!is_normal_path(path) || path == "/") return false;
  std::string existing = path;
  while (!is_directory(existing)) existing = parent_path(existing);
  const auto resolved = files_.resolve(existing);
  const std::string real = resolved ? resolved->path + path.substr(existing.size()) : "";
  if (!resolved || !is_normal_path(real) || is_system_path(real) || places_.is_common(real) ||
      places_.touches_key_store(real) || files_.holds_untrusted(real)) {
    return false;
  }
  keep_links(*resolved);
  stores_.emplace(real, name);
  return true;
}

bool View::add_downloads(const std::string& path, const std::string& name) {
  downloads_.insert(name);
  return add_store(path, name);
}

std::string View::store_around(const std::string& path) const {
  for (const auto& store : stores_) {
    if (is_within(path, store.first)) return store.first;
  }
  return "";
}

void View::finish(OwnerTools& tools) const {
  // A store can hold a mount only on a directory at its top.
  for (const std::string& path : shown_) {
    const std::string store = store_around(path);
    const bool fits =
        store.empty() || path == store || (parent_path(path) == store && is_directory(path));
    if (fits && !has_ancestor_in(shown_, path)) tools.expose.push_back(path);
  }
  for (const auto& store : stores_) {
    // It would cover the downloads that are shown as part of a larger directory.
    if (!downloads_.contains(store.second) || !is_visible(store.first))
      tools.stores.emplace_back(store);
  }
  for (const std::string& path : hidden_) {
    if (is_visible(path) && !has_ancestor_in(hidden_, path)) tools.hide.push_back(path);
  }

  // A link cannot take the place of a directory that holds a mount or another link.
  std::map<std::string, std::string> links = links_;
  std::set<std::string> occupied = shown_;
  occupied.insert(exposed_by_settings_.begin(), exposed_by_settings_.end());
  occupied.insert(request_.trees.begin(), request_.trees.end());
  for (const auto& link : links_) occupied.insert(link.first);
  std::set<std::string> linked;
  for (const auto& [path, target] : links_to_home_) {
    const auto below = occupied.lower_bound(path + "/");
    if ((below != occupied.end() && is_within(*below, path)) || has_ancestor_in(linked, path))
      continue;
    links[path] = target;
    linked.insert(path);
  }
  for (const auto& link : links) {
    if (!is_visible(link.first) && store_around(link.first).empty()) tools.links.emplace_back(link);
  }

  for (const auto& [reason, paths] : refused_) {
    for (const std::string& path : paths) {
      if (!has_ancestor_in(paths, path)) left_out_.to_expose(files_.abbreviated(path), reason);
    }
  }
}

}  // namespace agentuser::owner::toolchains
