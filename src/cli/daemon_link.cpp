#include "cli/daemon_link.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/views/format.h"
#include "lib/base/files.h"
#include "lib/base/process.h"

namespace agentuser::cli {
namespace {

constexpr char kTtyAgent[] = "/usr/bin/pkttyagent";

/// While it lives, polkit asks for passwords on the controlling terminal.
class PasswordPrompt {
 public:
  static bool is_possible() {
    return (::isatty(STDIN_FILENO) != 0 || ::isatty(STDERR_FILENO) != 0) && path_exists(kTtyAgent);
  }

  PasswordPrompt() {
    Pipe registered = make_pipe();
    // We do not pass --fallback, because polkit ignores a fallback agent for a caller that has no
    // logind session.
    const std::vector<std::string> arguments{kTtyAgent, "--process", std::to_string(::getpid()),
                                             "--notify-fd", "3"};
    pid_ = check(::fork(), "start", kTtyAgent);
    if (pid_ == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      // Duplicate the descriptor first: if it is 3 already, dup2() would leave it close-on-exec.
      ::dup2(::dup(registered.write.get()), 3);
      ::dup2(STDERR_FILENO, STDOUT_FILENO);
      ::closefrom(4);
      ::execv(kTtyAgent, c_strings(arguments).data());
      ::_exit(127);
    }
    registered.write.reset();
    wait_readable(registered.read.get(), std::chrono::seconds(30));
  }
  PasswordPrompt(const PasswordPrompt&) = delete;
  PasswordPrompt& operator=(const PasswordPrompt&) = delete;
  ~PasswordPrompt() {
    // SIGTERM lets pkttyagent restore the terminal's modes.
    ::kill(pid_, SIGTERM);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

 private:
  pid_t pid_ = -1;
};

template <typename Call>
auto with_password_if_needed(const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNeedsPassword || !PasswordPrompt::is_possible()) throw;
  }
  const PasswordPrompt prompt;
  return call();
}

/// Redraws one line of progress on stderr, and erases it at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (drawn_) views::print_remark("\r\033[K");
  }

  void show(const Progress& progress) {
    constexpr std::uint64_t kBarWidth = 24;
    std::string line = printable(progress.stage);
    if (progress.total != 0) {
      const auto filled = std::min(progress.done, progress.total) * kBarWidth / progress.total;
      line += fmt::format(" [{:<{}}] {}/{}", std::string(filled, '#'), kBarWidth, progress.done,
                          progress.total);
    } else if (progress.done != 0) {
      line += fmt::format(" {}", progress.done);
    }
    // Wrapping is off meanwhile, so that a narrow terminal does not scroll.
    views::print_remark("\r\033[?7l" + line + "\033[K\033[?7h");
    drawn_ = true;
  }

 private:
  bool drawn_ = false;
};

/// Sending invalid UTF-8 as JSON would replace the bad bytes, and the daemon would then use another
/// file or store another secret.
void require_utf8(const Json& options) {
  try {
    (void)options.dump();
  } catch (const Json::type_error&) {
    throw Error("a path, variable or other value is not valid UTF-8", "rename it or encode it",
                ErrorKind::kInvalid);
  }
}

}  // namespace

Json DaemonLink::send_with_prompt(const std::string& method, const std::string& name,
                                  const Json& options) {
  return with_password_if_needed([&] { return send(method, name, options); });
}

Json DaemonLink::send_with_progress(const std::string& method, const std::string& name,
                                    const Json& options) {
  if (!views::understands_escapes(STDERR_FILENO)) return send_with_prompt(method, name, options);
  require_utf8(options);
  ProgressLine line;
  return with_password_if_needed([&] {
    return client_.call(method, name, options, [&line](const Progress& now) { line.show(now); });
  });
}

Json DaemonLink::send(const std::string& method, const std::string& name, const Json& options) {
  require_utf8(options);
  return client_.call(method, name, options);
}

Fd DaemonLink::open(const std::string& method, const std::string& name, const Json& options) {
  return with_password_if_needed([&] { return client_.open(method, name, options); });
}

Fd DaemonLink::run(const std::string& name) {
  return with_password_if_needed([&] { return client_.run(name); });
}

}  // namespace agentuser::cli
