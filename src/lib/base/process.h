// Starting other programs, safely from any thread.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace agentuser::inline base {

struct Command {
  /// The first is an absolute path: PATH is never searched.
  std::vector<std::string> arguments;
  std::vector<std::string> environment = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C"};
  /// The child's descriptors 0, 1, 2 and so on; -1 gives /dev/null. It inherits no others.
  std::vector<int> descriptors = {-1, -1, 2};
  /// The child leads a process group, which is killed with it.
  bool leads_group = false;
};

/// A child process. One that has not been waited for is killed when this goes out of scope.
class Child {
 public:
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// The exit status, or 128 plus the signal.
  int wait();

 private:
  pid_t pid_ = -1;
  bool leads_group_;
};

/// Returns up to 1 MiB of stdout, or throws with what the program wrote to stderr.
std::string run_checked(const std::vector<std::string>& arguments);

/// A wait() status as a shell reports it.
int shell_status(int wait_status);
/// The NUL-terminated array that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

}  // namespace agentuser::inline base
