#include "lib/base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::inline base {
namespace {

class SpawnSettings {
 public:
  SpawnSettings(const std::vector<int>& descriptors, bool leads_group) {
    const int count = static_cast<int>(descriptors.size());
    const Fd null = open_file("/dev/null", O_RDWR);
    for (const int source : descriptors) {
      // Above every target, so that placing one descriptor cannot overwrite another.
      sources_.emplace_back(check(::fcntl(source < 0 ? null.get() : source, F_DUPFD_CLOEXEC, count),
                                  "copy a descriptor"));
    }
    ::posix_spawn_file_actions_init(&actions);
    int target = 0;
    for (const Fd& source : sources_) {
      ::posix_spawn_file_actions_adddup2(&actions, source.get(), target++);
    }
    ::posix_spawn_file_actions_addclosefrom_np(&actions, count);

    sigset_t signals{};
    ::posix_spawnattr_init(&attributes);
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(&attributes,
                               static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  (leads_group ? POSIX_SPAWN_SETPGROUP : 0)));
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

 private:
  std::vector<Fd> sources_;
};

}  // namespace

Child::Child(const Command& command) : leads_group_(command.leads_group) {
  const SpawnSettings settings(command.descriptors, leads_group_);
  const auto arguments = c_strings(command.arguments);
  const auto environment = c_strings(command.environment);
  const int error = ::posix_spawn(&pid_, command.arguments.at(0).c_str(), &settings.actions,
                                  &settings.attributes, arguments.data(), environment.data());
  if (error != 0) throw SystemError("cannot run " + command.arguments[0], error);
}

Child::~Child() {
  if (pid_ < 0) return;
  ::kill(leads_group_ ? -pid_ : pid_, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

int Child::wait() {
  int status = 0;
  const pid_t pid = std::exchange(pid_, -1);
  check(TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0)), "wait for a child process");
  return shell_status(status);
}

std::string run_checked(const std::vector<std::string>& arguments) {
  const Fd out = memory_file({});
  const Fd err = memory_file({});
  const int status =
      Child({.arguments = arguments, .descriptors = {-1, out.get(), err.get()}}).wait();
  std::string text(status == 0 ? kSmallFileLimit : 1000, '\0');
  text.resize(static_cast<std::size_t>(
      check(::pread((status == 0 ? out : err).get(), text.data(), text.size(), 0),
            "read the output of", arguments[0])));
  if (status == 0) return text;
  const std::string said = join(words(text), " ");
  throw Error(base_name(arguments[0]) + " failed with status " + std::to_string(status) +
              (said.empty() ? "" : ": " + said));
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace agentuser::inline base
