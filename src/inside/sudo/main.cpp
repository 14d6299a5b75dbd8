// `sudo` inside a sandbox. It is not setuid: it enters the user namespace in which the agent is uid
// 0, and then becomes the command. So terminals, signals and exit statuses need no relay.
#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "inside/sudo/layer_entry.h"
#include "inside/sudo/request.h"
#include "lib/base/agent_name.h"
#include "lib/base/credentials.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace agentuser::inside::sudo {
namespace {

std::string agent_name() {
  const char* name = std::getenv("AGENTUSER_NAME");
  return name != nullptr ? name : "NAME";
}

Error no_root() {
  return Error(
      "this agent has no root. Its owner can give it one, on a private layer over the system",
      "outside the sandbox: agentuser modify " + agent_name() + " --root packages");
}

bool is_agents_account(const std::string& user) {
  return AgentName::is_valid(agent_name()) && user == AgentName(agent_name()).user();
}

std::optional<id_t> numbered(const std::string& name) {
  return name.starts_with('#') ? parse_integer<id_t>(name.substr(1)) : std::nullopt;
}

Identity target_of(const Request& request) {
  const auto uid = numbered(request.user);
  auto user = uid ? find_user(*uid) : find_user(request.user);
  if (!user && uid) user = {request.user, *uid, *uid, {*uid}, "/", "/bin/sh"};
  if (!user) throw Error("unknown user " + request.user, "getent passwd");
  // Root inside has no way back, and needs none: its files are the agent's.
  if (::getuid() == 0 && is_agents_account(user->name))
    user = {user->name, 0, 0, {0}, user->home, user->shell};
  if (request.group) {
    const auto gid =
        numbered(*request.group) ? numbered(*request.group) : find_group(*request.group);
    if (!gid) throw Error("unknown group " + *request.group, "getent group");
    user->gid = *gid;
  }
  return *user;
}

/// Besides what Debian's sudo keeps, these tell agentuser's own programs where they are.
bool is_kept(const Request& request, const std::string& name) {
  constexpr std::array<std::string_view, 9> kNames{"TERM",     "COLORTERM",  "LANG",
                                                   "LANGUAGE", "LS_COLORS",  "TZ",
                                                   "DISPLAY",  "XAUTHORITY", "DEBIAN_FRONTEND"};
  return (request.keeps_environment && !request.wants_login) || name.starts_with("LC_") ||
         name.starts_with("AGENTUSER_") || std::ranges::count(kNames, name) != 0 ||
         std::ranges::count(request.kept, name) != 0;
}

void set_environment(const Request& request, const Identity& caller, const Identity& target) {
  std::vector<std::string> all{"HOME=" + target.home, "SHELL=" + target.shell,
                               std::string("PATH=") + kRootPrograms +
                                   ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=').front();
    // As with Debian's secure_path, -E does not keep PATH.
    const bool is_replaced = (name == "PATH" && std::ranges::count(request.kept, name) == 0) ||
                             (name == "HOME" && request.sets_home);
    if (is_kept(request, name) && !is_replaced) all.emplace_back(*entry);
    if (name == "PATH" && is_replaced &&
        std::string_view(*entry).find(kContainerPrograms) != std::string::npos)
      all[2].insert(name.size() + 1, std::string(kContainerPrograms) + ":");
  }
  all.insert(all.end(),
             {"USER=" + target.name, "LOGNAME=" + target.name, "SUDO_USER=" + caller.name,
              "SUDO_UID=" + std::to_string(caller.uid), "SUDO_GID=" + std::to_string(caller.gid)});
  all.insert(all.end(), request.assignments.begin(), request.assignments.end());
  ::clearenv();
  for (const std::string& assignment : all) {
    const std::size_t equals = assignment.find('=');
    if (equals != assignment.npos)
      ::setenv(assignment.substr(0, equals).c_str(), &assignment[equals + 1], 1);
  }
}

/// A new layer has no lists of packages, and outside nobody has to fetch them before installing.
void fetch_first_package_lists(const std::vector<std::string>& command) {
  const std::string program = command.empty() ? "" : base_name(command.front());
  const auto is_list = [](const std::string& name) { return name.find("Packages") != name.npos; };
  if ((program != "apt" && program != "apt-get") || std::ranges::count(command, "install") == 0 ||
      std::ranges::any_of(list_directory("/var/lib/apt/lists"), is_list)) {
    return;
  }
  Child({.arguments = {"/usr/bin/apt-get", "-q", "update"}, .descriptors = {-1, 2, 2}}).wait();
}

int run_sudo(const Request& request) {
  if (!has_layer()) throw no_root();
  if (request.text) return std::puts(request.text->c_str()) < 0 ? 1 : 0;
  const bool uses_shell = request.wants_shell || request.wants_login;
  if (request.command.empty() && !uses_shell) return 0;
  const Identity caller = find_user(::getuid()).value_or(Identity{"", ::getuid(), ::getgid()});
  const Identity target = target_of(request);
  if (target.uid != caller.uid || target.gid != caller.gid) {
    if (caller.uid != 0) become_root_inside();
    if (target.uid == 0) fetch_first_package_lists(request.command);
    check(::setgroups(target.groups.size(), target.groups.data()), "take the groups of",
          target.name);
    check(::setresgid(target.gid, target.gid, target.gid), "take the group of", target.name);
    check(::setresuid(target.uid, target.uid, target.uid), "become", target.name);
  }
  set_environment(request, caller, target);
  if (request.directory) check(::chdir(request.directory->c_str()), "enter", *request.directory);
  if (request.wants_login && !request.directory && ::chdir(target.home.c_str()) < 0)
    std::perror(("sudo: " + printable(target.home)).c_str());
  if (request.in_background && check(::fork(), "start a process") != 0) return 0;

  std::vector<std::string> command = request.command;
  const std::string program = !uses_shell           ? command.front()
                              : request.wants_login ? target.shell
                                                    : "/bin/bash";
  if (uses_shell) {
    command = {(request.wants_login ? "-" : "") + base_name(program)};
    if (!request.command.empty())
      command.insert(command.end(), {"-c", shell_line(request.command)});
  }
  ::execvp(program.c_str(), c_strings(command).data());
  if (errno == ENOENT) throw Error(program + ": command not found");
  throw_errno("run", program);
}

}  // namespace
}  // namespace agentuser::inside::sudo

int main(int count, char** arguments) {
  using namespace agentuser;
  using namespace agentuser::inside::sudo;
  try {
    return run_sudo(parse_request({arguments, arguments + count}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sudo: %s\n", describe(error).c_str());
    return 1;
  }
}
