#include "owner/bridge/owner_session.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "lib/base/credentials.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/unix_socket.h"

namespace agentuser::owner::bridge {
namespace {

constexpr std::size_t kMaxEnvironmentBytes = 4U << 20U;

std::string runtime_directory() { return "/run/user/" + std::to_string(::getuid()); }

/// A socket that nobody listens on is left over from an earlier login.
std::optional<uid_t> listener_at(const std::string& path) try {
  return peer_of(connect_to(path, SOCK_STREAM | SOCK_NONBLOCK).get()).uid;
} catch (const Error&) {
  return std::nullopt;
}

/// Empty if the process has ended, or is not one that the owner started on the workstation itself.
Variables environment_of(const std::string& process) try {
  std::error_code gone;
  if (std::filesystem::read_symlink(process + "/ns/pid", gone) !=
          std::filesystem::read_symlink("/proc/self/ns/pid") ||
      read_file(process + "/cgroup").find("/agentuser.slice/") != std::string::npos) {
    return {};
  }
  Variables variables;
  for (const std::string& entry :
       split(read_file(process + "/environ", kMaxEnvironmentBytes), '\0'))
    variables.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
  return variables;
} catch (const Error&) {
  return {};
}

/// The directories in /proc of the owner's processes: first those that may be logged in to an
/// agent, and then the newest first.
std::vector<std::string> owners_processes() {
  constexpr std::size_t kStartTimeField = 19;
  std::vector<std::tuple<bool, std::uint64_t, std::string>> found;
  for (const std::string& name : list_directory("/proc")) {
    const std::string directory = "/proc/" + name;
    struct stat status {};
    if (!parse_integer<pid_t>(name) || ::stat(directory.c_str(), &status) < 0 ||
        status.st_uid != ::getuid()) {
      continue;
    }
    try {
      const std::string line = read_file(directory + "/stat");
      const std::vector<std::string> fields = words(line.substr(line.rfind(')') + 1));
      if (fields.size() <= kStartTimeField) continue;
      found.emplace_back(
          line.starts_with(name + " (agentuser) ") || line.starts_with(name + " (ssh) "),
          parse_integer<std::uint64_t>(fields[kStartTimeField]).value_or(0), directory);
    } catch (const Error&) {
      continue;
    }
  }
  std::ranges::sort(found, std::greater());
  std::vector<std::string> directories;
  directories.reserve(found.size());
  for (const auto& process : found) directories.push_back(std::get<std::string>(process));
  return directories;
}

/// A display on another computer cannot be tried, so it counts only if `trusts_remote`.
Variables desktop_in(Variables all, bool trusts_remote) {
  const std::string wayland = all["WAYLAND_DISPLAY"];
  const std::string display = all["DISPLAY"];
  Variables desktop;
  if (!wayland.empty() &&
      listener_at(wayland.starts_with('/') ? wayland : join_path(runtime_directory(), wayland))) {
    desktop["WAYLAND_DISPLAY"] = wayland;
  }
  if (display.starts_with(':')
          ? listener_at("/tmp/.X11-unix/X" + split(display.substr(1), '.').front()).has_value()
          : !display.empty() && trusts_remote) {
    desktop["DISPLAY"] = display;
  }
  if (desktop.empty()) return {};
  for (const char* name : {"XAUTHORITY", "XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE", "XDG_DATA_DIRS",
                           "DBUS_SESSION_BUS_ADDRESS", "BROWSER"}) {
    if (!all[name].empty()) desktop[name] = all[name];
  }
  return desktop;
}

}  // namespace

Variables login_variables() {
  const auto owner = find_user(::getuid());
  if (!owner) throw Error("the agent's owner has no account");
  return {{"HOME", owner->home},
          {"USER", owner->name},
          {"LOGNAME", owner->name},
          {"PATH", "/usr/local/bin:/usr/bin:/bin"},
          {"XDG_RUNTIME_DIR", runtime_directory()},
          {"DBUS_SESSION_BUS_ADDRESS", "unix:path=" + runtime_directory() + "/bus"}};
}

Variables find_ways_out() {
  Variables found;
  for (const std::string& process : owners_processes()) {
    Variables all = environment_of(process);
    const bool lacks_proxy = found.empty();
    for (const char* name : {"https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy", "ALL_PROXY",
                             "no_proxy", "NO_PROXY"}) {
      if (lacks_proxy && all.contains(name)) found[name] = all[name];
    }
    const std::string path = all["SSH_AUTH_SOCK"];
    if (!path.starts_with('/') || listener_at(path) != ::getuid()) continue;
    found["SSH_AUTH_SOCK"] = path;
    break;
  }
  return found;
}

Variables find_desktop(std::optional<pid_t> process) {
  if (process) return desktop_in(environment_of("/proc/" + std::to_string(*process)), true);
  for (const std::string& directory : owners_processes()) {
    if (Variables desktop = desktop_in(environment_of(directory), false); !desktop.empty())
      return desktop;
  }
  return {};
}

std::vector<std::string> environment_with(Variables variables) {
  variables.merge(login_variables());
  std::vector<std::string> environment;
  for (const auto& [name, value] : variables)
    environment.emplace_back(name).append("=").append(value);
  return environment;
}

}  // namespace agentuser::owner::bridge
