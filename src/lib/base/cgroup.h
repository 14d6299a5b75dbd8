// What the kernel says about a cgroup. systemd accepts a setting that it cannot apply, so whether
// one is enforced is read here. A cgroup that does not exist reads as empty.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace agentuser::inline base {

class Cgroup {
 public:
  explicit Cgroup(std::string directory) : directory_(std::move(directory)) {}
  /// The one that this process is in.
  static Cgroup own();
  /// Before it moves a process to another cgroup, the kernel waits out an RCU grace period, unless
  /// it has just done so. This moves the caller to where it is, so that the wait passes now.
  static void prepare_for_move();

  [[nodiscard]] const std::string& directory() const { return directory_; }
  [[nodiscard]] Cgroup child(std::string_view name) const;
  /// The names of the cgroups directly below that end with `suffix`.
  [[nodiscard]] std::vector<std::string> children(std::string_view suffix) const;
  [[nodiscard]] std::vector<pid_t> processes() const;

  /// A file's first word as a number; empty for "max" too.
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view file) const;
  /// The number after `key` in a file of such pairs, or 0.
  [[nodiscard]] std::uint64_t count(std::string_view file, std::string_view key) const;
  /// Whether a file of a controller, such as memory.max or io.max, holds a limit.
  [[nodiscard]] bool has_limit(std::string_view file) const;
  [[nodiscard]] bool has_controller(std::string_view name) const;
  /// Whether programs for both directions of traffic are attached to this very cgroup.
  [[nodiscard]] bool has_ip_filter() const;

  void set_frozen(bool frozen) const;
  /// Returns once every process has stopped, or throws.
  void await_frozen() const;
  /// Ends every process at once, frozen or not.
  void kill() const;

 private:
  [[nodiscard]] std::vector<std::string> words_of(std::string_view file) const;
  void write(std::string_view file, std::string_view text) const;

  std::string directory_;
};

}  // namespace agentuser::inline base
