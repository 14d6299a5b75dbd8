// A command line, parsed.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "lib/base/error.h"

namespace agentuser::cli {

enum class Verb {
  kCreate,
  kModify,
  kDestroy,
  kReclaim,
  kRun,
  kLearn,
  kList,
  kStatus,
  kLog,
  kUsage,
  kMetrics,
  kWatch,
  kStop,
  kFreeze,
  kThaw,
  kSync,
  kDiff,
  kApply,
  kDiscard,
  kHistory,
  kUndo,
  kRedo,
  kCheckpoint,
  kFork,
  kAllow,
  kDeny,
  kSecretSet,
  kSecretList,
  kSecretRemove,
  kLogin,
  kLogout,
  kSshConfig,
  kDoctor,
  /// --help and --version: print `text`.
  kPrint,
};

struct SettingsFlags {
  using Values = std::vector<std::pair<std::string, std::string>>;

  std::optional<std::string> config;
  /// Dotted keys and their text, in the order typed.
  Values set;
  Values add;

  [[nodiscard]] bool empty() const { return !config && set.empty() && add.empty(); }
};

struct Invocation {
  Verb verb = Verb::kPrint;
  std::optional<std::string> name;
  /// What follows NAME: a directory, a host, a variable or a fork's name. For `doctor`, the policy
  /// file, and for `login` and `logout`, the preset.
  std::optional<std::string> operand;
  /// For `modify`.
  std::optional<std::string> project;
  std::optional<std::string> owner;
  /// For `usage`.
  std::optional<std::string> since;
  /// For `secret`.
  std::optional<std::string> group;
  std::optional<std::string> host;
  std::optional<std::string> header;
  /// For `diff`, `apply`, `discard` and `undo`. Without a `name`, the first may turn out to be one.
  std::vector<std::string> paths;
  /// What follows "--".
  std::vector<std::string> command;
  /// For `diff --step` and `undo --to`.
  std::optional<std::int64_t> step;
  /// For `checkpoint`.
  std::optional<std::string> message;
  SettingsFlags settings;
  bool dry_run = false;
  bool json = false;
  bool all = false;
  bool follow = false;
  bool fix = false;
  bool force = false;
  bool stat = false;
  bool branch = false;
  bool ephemeral = false;
  bool reset_root = false;
  unsigned lines = 1000;
  std::string text;
};

/// The command line has the wrong shape: exit status 2.
class UsageError : public Error {
 public:
  UsageError(const std::string& cause, std::string next_step)
      : Error(cause, std::move(next_step), ErrorKind::kInvalid) {}
};

/// `arguments` does not include the program's name. Throws UsageError.
Invocation parse_command_line(std::vector<std::string> arguments);

}  // namespace agentuser::cli
