// Running programs from a test: as whom, with what input, and what came of it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

namespace agentuser::lab {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

/// Deadlines only end a test that is stuck, so they are far above what a loaded machine needs.
inline constexpr std::chrono::seconds kCommandDeadline{120};
inline constexpr std::chrono::seconds kWaitDeadline{30};

struct Options {
  fs::path cwd{};       ///< Relative to the user's home, which is the default.
  std::string input{};  ///< Sent down a pipe to stdin, which is then closed.
  Environment env{};    ///< Added to the user's environment.
  std::chrono::seconds timeout = kCommandDeadline;
};

struct Result {
  std::string command;
  int status = -1;  ///< 128 plus the signal if one killed it; -1 while it runs.
  bool timed_out = false;
  std::string out;
  std::string err;

  [[nodiscard]] bool ok() const { return status == 0 && !timed_out; }
  /// Throws, with the output, unless the command succeeded. For a test's preparations.
  const Result& check() const;
  /// The output of a command that must succeed, without its last newlines.
  [[nodiscard]] std::string text() const;
};

std::ostream& operator<<(std::ostream& stream, const Result& result);

struct Identity {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups{};
};

/// A program in a session of its own, on pipes. Its process group is killed if it outlives this
/// object.
class Process {
 public:
  /// `options` must hold an absolute directory and the whole environment.
  Process(const Identity& identity, const Arguments& arguments, const Options& options);
  Process(Process&& other) noexcept;
  Process& operator=(Process&& other) noexcept;
  ~Process();

  [[nodiscard]] pid_t pid() const;
  [[nodiscard]] bool running() const;
  /// What it has printed so far.
  [[nodiscard]] Result so_far() const;
  /// Waits until stdout or stderr holds `text`, and throws if that never happens.
  void wait_for_output(const std::string& text) const;
  void kill(int signal = SIGKILL) const;
  /// Waits for its end, and kills it at the timeout. What it left in the background is not waited
  /// for.
  Result wait();

 private:
  class Running;
  std::unique_ptr<Running> running_;
};

/// The arguments as one line for a POSIX shell.
std::string quote(const Arguments& arguments);
Arguments concat(Arguments first, const Arguments& second);

}  // namespace agentuser::lab
