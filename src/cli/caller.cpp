#include "cli/caller.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "lib/base/credentials.h"
#include "lib/base/files.h"
#include "lib/base/process.h"

namespace agentuser::cli {
namespace {

constexpr char kSshKeygen[] = "/usr/bin/ssh-keygen";

/// Symlinks are resolved as far as the path exists; the daemon reports on the rest.
std::string resolved_path(const std::filesystem::path& path) {
  std::error_code error;
  std::string text = std::filesystem::weakly_canonical(path, error);
  if (error) text = path.lexically_normal();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

void append_lists(Json& document, const Json& more) {
  // A document is at most two tables deep.
  const auto append = [](Json& list, const Json& items) {
    if (list.is_null()) list = Json::array();
    for (const Json& item : items) list.push_back(item);
  };
  for (const auto& outer : more.items()) {
    if (!outer.value().is_object()) {
      append(document[outer.key()], outer.value());
      continue;
    }
    for (const auto& inner : outer.value().items()) {
      append(document[outer.key()][inner.key()], inner.value());
    }
  }
}

}  // namespace

std::string account_home() {
  const auto user = find_user(::getuid());
  return user ? user->home : "";
}

settings::PathContext caller_paths() {
  const char* home = std::getenv("HOME");
  std::error_code ignored;
  const std::string chosen = home != nullptr && home[0] == '/' ? home : account_home();
  return {chosen.empty() ? "" : resolved_path(chosen), std::filesystem::current_path(ignored)};
}

views::Viewer caller_view() { return {caller_paths().home, std::time(nullptr)}; }

std::string choose_project(const std::string& name, const std::optional<std::string>& directory,
                           const settings::PathContext& paths) {
  std::string typed = directory.value_or(".");
  if (typed.empty()) throw Error("DIR is an empty string, so it names no project", "leave DIR out");
  if (typed == "~" || typed.starts_with("~/")) typed.replace(0, 1, paths.home);
  if (typed.starts_with('/')) return resolved_path(typed);
  if (paths.cwd.empty()) {
    throw Error("the current directory has been removed", "cd to the project first");
  }
  if (directory || paths.cwd != paths.home) return resolved_path(join_path(paths.cwd, typed));
  const std::string guess = join_path(paths.home, name);
  if (!path_exists(guess)) {
    throw Error("a home directory cannot be a project, and " + guess + " does not exist",
                "cd to the project first, or: agentuser create " + name + " DIR");
  }
  return resolved_path(guess);
}

Json edit_from_flags(const SettingsFlags& flags, const settings::PathContext& paths) {
  Json set = Json::object();
  if (flags.config)
    set = settings::read_settings_toml(read_file(*flags.config), *flags.config, paths);
  for (const auto& [key, value] : flags.set) {
    set = settings::merge_documents(std::move(set), settings::setting_from_text(key, value, paths));
  }
  Json add = Json::object();
  for (const auto& [key, value] : flags.add)
    append_lists(add, settings::setting_from_text(key, value, paths));
  return {{"set", set}, {"add", add}};
}

std::optional<std::string> ensure_ssh_key() {
  if (!path_exists(kSshKeygen)) return std::nullopt;
  // ssh takes "~" from the user database, whatever HOME says.
  const std::string directory = join_path(account_home(), ".ssh");
  const std::string key = join_path(directory, "agentuser_ed25519");
  if (::mkdir(directory.c_str(), 0700) < 0 && errno != EEXIST) throw_errno("make", directory);
  // Two commands at once must agree on one key. Some network filesystems refuse the lock.
  const Fd lock = open_file(directory, O_RDONLY | O_DIRECTORY);
  ::flock(lock.get(), LOCK_EX);
  if (!path_exists(key)) {
    run_checked({kSshKeygen, "-q", "-t", "ed25519", "-N", "", "-C", "agentuser", "-f", key});
  }
  auto line = read_file_if_present(key + ".pub");
  if (!line) line = run_checked({kSshKeygen, "-y", "-P", "", "-f", key});
  const auto fields = words(*line);
  if (fields.size() < 2) throw Error(key + ".pub does not hold a public key");
  return fields[0] + " " + fields[1];
}

}  // namespace agentuser::cli
