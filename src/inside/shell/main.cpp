// The login shell of every agent account. It refuses to run outside a sandbox, replaces the
// environment, moves to the project, and hands over to bash.
//
//   agentuser-shell [BASH-ARGUMENTS]              as sshd, su and cron call it
//   agentuser-shell --exec DIRECTORY [COMMAND...]  as `agentuser run` does
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "inside/sudo/layer_entry.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/protocol/layer_places.h"

namespace agentuser::inside::shell {
namespace {

constexpr int kOwnFailure = 125;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

/// They describe the terminal and the connection, which only the caller knows.
bool is_kept_from_caller(std::string_view name) {
  constexpr std::array<std::string_view, 7> kNames{
      "TERM", "COLORTERM", "LANG", "LANGUAGE", "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION"};
  return name.starts_with("LC_") || std::ranges::find(kNames, name) != kNames.end();
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_known_terminal(const std::string& name) {
  const std::array<std::string, 4> databases{
      "/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo", variable("HOME") + "/.terminfo"};
  return std::ranges::any_of(databases, [&](const std::string& database) {
    return path_exists(database + "/" + name[0] + "/" + name);
  });
}

void replace_environment() {
  constexpr std::size_t kMaxEnvironmentBytes = 8U << 20U;
  std::vector<std::string> assignments{"LANG=C.UTF-8"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (is_kept_from_caller(split(*entry, '=')[0])) assignments.emplace_back(*entry);
  }
  for (auto& entry : split(read_file(kEnvironmentFile, kMaxEnvironmentBytes), '\0')) {
    assignments.push_back(std::move(entry));
  }
  ::clearenv();
  for (const auto& assignment : assignments) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) continue;
    ::setenv(assignment.substr(0, equals).c_str(), assignment.c_str() + equals + 1, 1);
  }
  const std::string terminal = variable("TERM");
  if (!terminal.empty() && !is_known_terminal(terminal)) ::setenv("TERM", "xterm-256color", 1);
}

void require_sandbox() {
  if (::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 ||
      ::prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER || !path_exists(kEnvironmentFile)) {
    throw Error("this account works only inside its sandbox", "agentuser run NAME");
  }
}

/// Only the layer has this directory.
bool is_in_layer() { return path_exists(kLayerNotes); }

/// A change of uid keeps the inheritable set, which an sshd may have been started with. Entering a
/// layer gives capabilities too.
void drop_inheritable_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  check(::syscall(SYS_capset, &header, none.data()), "drop capabilities");
}

/// sshd and su stay behind, in the sandbox as it is without the layer.
void move_to_layer() {
  sudo::enter_layer();
  const auto is_pending = [](const auto& name) { return name.starts_with(kPendingListPrefix); };
  if (std::ranges::none_of(list_directory(kLayerNotes), is_pending)) return;
  // The agent can break its own layer, and has to be able to log in and mend it.
  run_and_log([] {
    Child({.arguments = {kSudoProgram, join_path(kLayerScripts, "reinstall-packages")}}).wait();
  });
}

void enter_first_of(const std::vector<std::string>& directories) {
  for (const auto& directory : directories) {
    if (::chdir(directory.c_str()) == 0) {
      ::setenv("PWD", directory.c_str(), 1);
      return;
    }
  }
}

void show_notice() {
  const auto notice = read_file_if_present(join_path(parent_path(kEnvironmentFile), "notice"));
  if (notice) std::fputs(notice->c_str(), stderr);
}

int execute(const std::string& program, const std::vector<std::string>& arguments) {
  ::execvp(program.c_str(), c_strings(arguments).data());
  const bool missing = errno == ENOENT;
  std::fprintf(stderr, "agentuser: %s: %s\n", printable(program).c_str(),
               missing ? "command not found" : std::generic_category().message(errno).c_str());
  return missing ? kNotFound : kCannotExecute;
}

int start_login(std::vector<std::string> arguments) {
  require_sandbox();
  check(::close_range(3, ~0U, 0), "close inherited descriptors");
  if (sudo::has_layer() && !is_in_layer()) move_to_layer();
  drop_inheritable_capabilities();
  replace_environment();
  ::umask(022);
  show_notice();

  const bool direct = arguments.size() >= 2 && arguments[0] == "--exec";
  enter_first_of({direct ? arguments[1] : "", variable("AGENTUSER_PROJECT"), variable("HOME")});
  if (direct) arguments.erase(arguments.begin(), arguments.begin() + 2);
  if (direct && !arguments.empty()) return execute(arguments[0], arguments);

  // Programs that log in send commands in the POSIX shell's language, whatever SHELL is.
  const std::string shell = arguments.empty() ? variable("SHELL") : "/bin/bash";
  arguments.insert(arguments.begin(), (arguments.empty() ? "-" : "") + base_name(shell));
  return execute(shell, arguments);
}

}  // namespace
}  // namespace agentuser::inside::shell

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::inside::shell;
  try {
    return start_login({argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "agentuser: %s\n", describe(error).c_str());
    return kOwnFailure;
  }
}
