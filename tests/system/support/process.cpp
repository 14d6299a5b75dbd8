#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

namespace agentuser::lab {
namespace {

constexpr std::size_t kShownBytes = 6000;

std::vector<char*> pointers_to(Arguments& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string shortened(const std::string& text) {
  if (text.size() <= kShownBytes) return text;
  return text.substr(0, kShownBytes / 2) + "\n[...]\n" + text.substr(text.size() - kShownBytes / 2);
}

/// Runs between fork and exec in a process with threads, so it makes system calls and nothing else.
[[noreturn]] void become(const Identity& identity, const std::array<int, 3>& streams,
                         char* const* arguments) {
  for (int signal = 1; signal < NSIG; ++signal) (void)std::signal(signal, SIG_DFL);
  const bool ready =
      ::setsid() >= 0 && ::dup2(streams[0], 0) >= 0 && ::dup2(streams[1], 1) >= 0 &&
      ::dup2(streams[2], 2) >= 0 && ::close_range(3, ~0U, 0) == 0 &&
      ::syscall(SYS_setgroups, identity.groups.size(), identity.groups.data()) == 0 &&
      ::syscall(SYS_setgid, identity.gid) == 0 && ::syscall(SYS_setuid, identity.uid) == 0;
  if (ready) ::execv(arguments[0], arguments);
  ::_exit(126);
}

}  // namespace

namespace detail {

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  void reset(int number = -1) {
    if (number_ >= 0) ::close(number_);
    number_ = number;
  }

 private:
  int number_ = -1;
};

struct Pipe {
  /// The pipe is the child's, as if its own shell had made it, so that it can open /dev/stdout.
  explicit Pipe(const Identity& identity) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0 ||
        ::fchown(ends[0], identity.uid, identity.gid) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
    reader.reset(ends[0]);
    writer.reset(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

}  // namespace detail

class Process::Running {
 public:
  Running(const Identity& identity, const Arguments& arguments, const Options& options)
      : in_(identity),
        out_(identity),
        err_(identity),
        input_(options.input),
        timeout_(options.timeout) {
    result_.command = quote(arguments);
    // env changes directory and searches the PATH, as the user and with a clear message if it
    // cannot.
    Arguments line{"/usr/bin/env", "--ignore-environment", "--chdir", options.cwd,
                   "PWD=" + options.cwd.string()};
    for (const auto& variable : options.env) line.push_back(variable.first + '=' + variable.second);
    line = concat(line, arguments);
    const auto pointers = pointers_to(line);

    (void)std::signal(SIGPIPE, SIG_IGN);
    pid_ = ::fork();
    if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot fork");
    if (pid_ == 0)
      become(identity, {in_.reader.get(), out_.writer.get(), err_.writer.get()}, pointers.data());
    ended_.reset(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
    for (auto* end : {&in_.reader, &out_.writer, &err_.writer}) end->reset();
    for (auto* end : {&in_.writer, &out_.reader, &err_.reader})
      ::fcntl(end->get(), F_SETFL, O_NONBLOCK);
    pump_ = std::thread([this] { pump(); });
  }

  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  ~Running() {
    kill_group();
    pump_.join();
    ::waitpid(pid_, nullptr, 0);  // Only now, so that until here the pid is never somebody else's.
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

  Result so_far() {
    const std::lock_guard lock(mutex_);
    return result_;
  }

  void wait_for_output(const std::string& text) {
    std::unique_lock lock(mutex_);
    const auto seen = [&] {
      return result_.out.find(text) != std::string::npos ||
             result_.err.find(text) != std::string::npos;
    };
    changed_.wait_for(lock, timeout_, [&] { return seen() || result_.status >= 0; });
    if (seen()) return;
    std::ostringstream message;
    message << "never printed \"" << text << "\":" << result_;
    throw std::runtime_error(message.str());
  }

  Result wait() {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, timeout_, [&] { return result_.status >= 0; })) {
      result_.timed_out = true;
      lock.unlock();
      kill_group();
      lock.lock();
      changed_.wait(lock, [&] { return result_.status >= 0; });
    }
    return result_;
  }

 private:
  void kill_group() {
    const std::lock_guard lock(mutex_);
    if (result_.status >= 0) return;
    ::kill(pid_, SIGKILL);  // It may not have made its group yet.
    ::kill(-pid_, SIGKILL);
  }

  void feed() {
    const auto written = ::write(in_.writer.get(), input_.data() + fed_, input_.size() - fed_);
    if (written > 0) fed_ += static_cast<std::size_t>(written);
    if (fed_ == input_.size() || (written < 0 && errno != EAGAIN)) in_.writer.reset();
  }

  /// One read is as large as a pipe, so it takes all that a process that has ended left there.
  void drain(detail::Descriptor& from, std::string& to) {
    const auto count = ::read(from.get(), buffer_.data(), buffer_.size());
    if (count > 0) to.append(buffer_.data(), static_cast<std::size_t>(count));
    if (count == 0) from.reset();
  }

  void pump() {
    for (bool ended = false; !ended;) {
      std::array<pollfd, 4> events{{{ended_.get(), POLLIN, 0},
                                    {in_.writer.get(), POLLOUT, 0},
                                    {out_.reader.get(), POLLIN, 0},
                                    {err_.reader.get(), POLLIN, 0}}};
      ::poll(events.data(), events.size(), -1);
      ended = events[0].revents != 0;
      if (events[1].revents != 0) feed();
      const std::lock_guard lock(mutex_);
      drain(out_.reader, result_.out);
      drain(err_.reader, result_.err);
      if (ended) {
        siginfo_t end{};
        ::waitid(P_PID, static_cast<id_t>(pid_), &end, WEXITED | WNOWAIT);
        result_.status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
      }
      changed_.notify_all();
    }
  }

  detail::Pipe in_, out_, err_;
  std::string input_;
  std::size_t fed_ = 0;
  std::string buffer_ = std::string(std::size_t{1} << 20, '\0');
  std::chrono::seconds timeout_;
  pid_t pid_ = -1;
  detail::Descriptor ended_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Result result_;
  std::thread pump_;
};

Process::Process(const Identity& identity, const Arguments& arguments, const Options& options)
    : running_(std::make_unique<Running>(identity, arguments, options)) {}
Process::Process(Process&& other) noexcept = default;
Process& Process::operator=(Process&& other) noexcept = default;
Process::~Process() = default;

pid_t Process::pid() const { return running_->pid(); }
bool Process::running() const { return so_far().status < 0; }
Result Process::so_far() const { return running_->so_far(); }
void Process::wait_for_output(const std::string& text) const { running_->wait_for_output(text); }
void Process::kill(int signal) const { ::kill(pid(), signal); }
Result Process::wait() { return running_->wait(); }

const Result& Result::check() const {
  if (ok()) return *this;
  std::ostringstream message;
  message << "a command that had to succeed failed:" << *this;
  throw std::runtime_error(message.str());
}

std::string Result::text() const { return check().out.substr(0, out.find_last_not_of('\n') + 1); }

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  stream << "\n$ " << shortened(result.command) << '\n';
  if (result.timed_out) {
    stream << "timed out";
  } else if (result.status < 0) {
    stream << "still running";
  } else {
    stream << "exit status " << result.status;
  }
  return stream << "\n--- stdout\n"
                << shortened(result.out) << "\n--- stderr\n"
                << shortened(result.err);
}

std::string quote(const Arguments& arguments) {
  constexpr auto kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+:,./_-";
  std::string line;
  for (const auto& argument : arguments) {
    if (!line.empty()) line += ' ';
    if (!argument.empty() && argument.find_first_not_of(kPlain) == std::string::npos) {
      line += argument;
      continue;
    }
    line += '\'';
    for (const char character : argument)
      line += character == '\'' ? "'\\''" : std::string(1, character);
    line += '\'';
  }
  return line;
}

Arguments concat(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace agentuser::lab
