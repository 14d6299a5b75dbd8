#include "survey/view.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace agentuser {
namespace {

constexpr std::array kPrivateNames = {".env",
                                      ".env.*",
                                      "*.key",
                                      "*.pem",
                                      "id_*",
                                      "*credentials*",
                                      "auth.json",
                                      "*history",
                                      "history.*",
                                      "*token",
                                      "*tokens",
                                      "secrets*",
                                      ".netrc",
                                      ".npmrc",
                                      ".pypirc",
                                      "pip.conf",
                                      "*condarc",
                                      "*mambarc",
                                      ".git",
                                      ".ssh",
                                      ".gnupg",
                                      "uv-receipt.toml",
                                      "pipx_metadata.json"};

// Under the home. Nothing in these is shown, not even a program.
constexpr std::array kKeyStores = {".ssh",  ".gnupg",          ".aws",
                                   ".kube", ".password-store", ".local/share/keyrings"};

// Under the home. A tool may be installed in these, but they are never shown whole.
constexpr std::array kCommonDirectories = {".local",   ".local/share", ".local/state", ".config",
                                           ".cache",   ".claude",      ".codex",       ".gemini",
                                           ".copilot", ".cargo",       ".m2",          ".docker"};

constexpr std::array kCommonDirectoryVariables = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "CARGO_HOME",
                                                  "CODEX_HOME", "CLAUDE_CONFIG_DIR"};

constexpr std::size_t kMaxPathsInNote = 5;

bool has_ancestor_in(const std::set<std::string>& paths, std::string path) {
  while (path != "/") {
    path = parent_path(path);
    if (paths.contains(path)) return true;
  }
  return false;
}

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

bool is_system_path(const std::string& path) {
  static const std::vector<std::string> kSystem = {
      "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/etc/alternatives"};
  return is_within_any(path, kSystem);
}

bool is_private_name(const std::string& name) {
  return std::ranges::any_of(kPrivateNames, [&](const char* pattern) {
    return ::fnmatch(pattern, name.c_str(), FNM_CASEFOLD) == 0;
  });
}

View::View(const OwnerFiles& files, const SurveyRequest& request)
    : files_(files), request_(request) {
  const auto add_real = [&](std::vector<std::string>& paths, const std::string& path) {
    if (const auto resolved = files.resolve(path)) paths.push_back(resolved->path);
  };
  for (const std::string& path : request.settings.files.expose) add_real(given_, path);
  for (const char* name : kKeyStores) add_real(key_stores_, join_path(files.home(), name));
  for (const char* name : kCommonDirectories) add_real(common_, join_path(files.home(), name));
  for (const char* variable : kCommonDirectoryVariables) {
    if (request.environment.contains(variable)) add_real(common_, request.environment.at(variable));
  }
}

bool View::covers(const std::string& path) const {
  return is_system_path(path) || is_within_any(path, given_) || shown_.contains(path) ||
         has_ancestor_in(shown_, path);
}

bool View::is_common_directory(const std::string& path) const {
  return is_within(files_.home(), path) || parent_path(path) == "/" ||
         std::ranges::any_of(common_, [&](const auto& common) { return is_within(common, path); });
}

bool View::is_in_home(const std::string& path) const {
  return is_within(path, files_.home()) || is_within(path, request_.owner.home);
}

// Version managers are checkouts too, but live in hidden directories; so is many a ~/bin.
std::optional<std::string> View::checkout_around(const std::string& path) const {
  for (std::string at = path; !is_within(files_.home(), at); at = parent_path(at)) {
    const bool is_hidden = files_.abbreviated(at).find("/.") != std::string::npos;
    if (!is_hidden && base_name(at) != "bin" && files_.exists(join_path(at, ".git"))) return at;
  }
  return std::nullopt;
}

std::optional<std::string> View::objection(const std::string& path) const {
  static const std::vector<std::string> kSandboxOwn = {"/dev", "/etc", "/proc", "/root",
                                                       "/run", "/sys", "/tmp",  "/var"};
  const bool in_key_store = std::ranges::any_of(key_stores_, [&](const std::string& store) {
    return is_within(path, store) || is_within(store, path);
  });
  if (in_key_store || (is_directory(path) && is_common_directory(path)) ||
      (is_private_name(base_name(path)) && !is_program(path))) {
    return "may hold credentials or history";
  }
  if (files_.holds_untrusted(path)) return "holds an agent's project";
  if (!is_in_home(path) && !is_within_any(path, request_.expose_roots)) {
    struct stat status {};
    if (is_within_any(path, kSandboxOwn)) return "is in a system directory";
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
  if (!covers(real)) {
    if (const auto reason = objection(real)) {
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

std::optional<std::string> View::reach(const std::string& path) {
  const auto resolved = files_.resolve(path);
  if (!resolved) return std::nullopt;
  const std::string& real = resolved->path;
  const auto holds_part = [&](const auto& sorted, const auto& path_of_item) {
    const auto below = sorted.lower_bound(real + "/");
    return below != sorted.end() && is_within(path_of_item(*below), real);
  };
  if (!covers(real) && !holds_part(shown_, [](const auto& item) { return item; }) &&
      !holds_part(links_, [](const auto& item) { return item.first; })) {
    return std::nullopt;
  }
  keep_links(*resolved);
  const bool links_work = std::ranges::all_of(resolved->links, [&](const auto& link) {
    return is_in_home(link.first) || covers(link.first);
  });
  return links_work && is_normal_path(path) ? path : real;
}

void View::finish(Survey& survey) const {
  for (const std::string& path : shown_) {
    if (!has_ancestor_in(shown_, path)) survey.expose.push_back(path);
  }
  for (const std::string& path : hidden_) {
    if (covers(path) && !has_ancestor_in(hidden_, path)) survey.hide.push_back(path);
  }
  for (const auto& link : links_) {
    if (!covers(link.first)) survey.links.emplace_back(link);
  }
  for (const auto& [reason, paths] : refused_) {
    survey.notes.push_back(
        fmt::format("The agent does not get what {}: {}.", reason, listed(paths, files_)));
  }
}

}  // namespace agentuser
