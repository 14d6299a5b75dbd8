// The one exception type: what failed and why, and what to do next.
#pragma once

#include <cerrno>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace agentuser::inline base {

/// What a program can tell apart. Each is a D-Bus error name.
enum class ErrorKind { kFailed, kInvalid, kNotFound, kExists, kDenied, kNeedsPassword };

class Error : public std::runtime_error {
 public:
  /// `cause` is a lower-case clause; `next_step` is a command or a short instruction.
  explicit Error(const std::string& cause, std::string next_step = {},
                 ErrorKind kind = ErrorKind::kFailed);

  [[nodiscard]] const std::string& next_step() const { return next_step_; }
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  std::string next_step_;
  ErrorKind kind_;
};

/// A failed system call, for callers that treat some numbers differently.
class SystemError : public Error {
 public:
  SystemError(const std::string& cause, int number);

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// Throws "cannot ACTION OBJECT: reason" for the current errno.
[[noreturn]] void throw_errno(std::string_view action, std::string_view object = {});

/// Returns a system call's result, or throws if it is negative: `check(chdir(p), "enter", p)`.
template <typename Result>
Result check(Result result, std::string_view action, std::string_view object = {}) {
  if (result < 0) throw_errno(action, object);
  return result;
}

/// The cause and, on a second line, the next step. Safe to write to a terminal.
std::string describe(const std::exception& error);

/// Runs `work` and returns 0, or writes its failure to stderr and returns 1.
int run_and_log(const std::function<void()>& work);

}  // namespace agentuser::inline base
