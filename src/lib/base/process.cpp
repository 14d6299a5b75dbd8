#include "lib/base/process.h"

#include <fcntl.h>
#include <poll.h>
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
  explicit SpawnSettings(const std::vector<int>& descriptors) {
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
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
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

/// Appends what `source` has ready, and stops polling it at its end.
void collect_output(pollfd& source, std::string& text, const std::string& program) {
  constexpr std::size_t kOutputLimit = 16U << 20U;
  if (source.revents == 0) return;
  std::array<char, 16384> buffer{};
  const ssize_t size = check(TEMP_FAILURE_RETRY(::read(source.fd, buffer.data(), buffer.size())),
                             "read the output of", program);
  if (size == 0) source.fd = -1;
  text.append(buffer.data(), static_cast<std::size_t>(size));
  if (text.size() > kOutputLimit) throw Error(program + " wrote more than 16 MiB");
}

}  // namespace

Child::Child(const Command& command) {
  const SpawnSettings settings(command.descriptors);
  const auto arguments = c_strings(command.arguments);
  const auto environment = c_strings(command.environment);
  const int error = ::posix_spawn(&pid_, command.arguments.at(0).c_str(), &settings.actions,
                                  &settings.attributes, arguments.data(), environment.data());
  if (error != 0) throw SystemError("cannot run " + command.arguments[0], error);
}

Child::~Child() {
  if (pid_ < 0) return;
  ::kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

int Child::wait() {
  int status = 0;
  const pid_t pid = release();
  check(TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0)), "wait for a child process");
  return shell_status(status);
}

pid_t Child::release() { return std::exchange(pid_, -1); }

Output run(Command command, std::string_view input,
           std::optional<std::chrono::milliseconds> timeout) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const std::string program = command.arguments.at(0);
  const Fd in = memory_file(input);
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  command.descriptors = {in.get(), out.write.get(), err.write.get()};
  Child child(command);
  out.write.reset();
  err.write.reset();

  Output output;
  std::array<pollfd, 2> sources{{{out.read.get(), POLLIN, 0}, {err.read.get(), POLLIN, 0}}};
  while (sources[0].fd >= 0 || sources[1].fd >= 0) {
    const auto spent = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
    const int left = timeout ? static_cast<int>(std::max<long>((*timeout - spent).count(), 0)) : -1;
    if (check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), left)), "wait for",
              program) == 0) {
      throw Error(program + " did not finish in time");
    }
    collect_output(sources[0], output.out, program);
    collect_output(sources[1], output.err, program);
  }
  output.status = child.wait();
  return output;
}

std::string run_checked(const std::vector<std::string>& arguments) {
  Output output = run({.arguments = arguments});
  if (output.status != 0) {
    const std::string said = join(words(output.err.substr(0, 1000)), " ");
    throw Error(base_name(arguments[0]) + " failed with status " + std::to_string(output.status) +
                (said.empty() ? "" : ": " + said));
  }
  return std::move(output.out);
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
