// sudo's command line, as far as it means anything where nobody has a password.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace agentuser::inside::sudo {

struct Request {
  std::string user = "root";
  std::optional<std::string> group;
  std::optional<std::string> directory;
  /// -E, and the names given to --preserve-env.
  bool keeps_environment = false;
  std::vector<std::string> kept;
  bool sets_home = false;
  bool wants_shell = false;
  bool wants_login = false;
  bool in_background = false;
  /// -v, -k and their like succeed without a command.
  bool may_do_nothing = false;
  /// For -l, -V and -h.
  std::optional<std::string> text;
  /// NAME=VALUE.
  std::vector<std::string> assignments;
  std::vector<std::string> command;
};

/// `arguments` starts with the program's name.
Request parse_request(const std::vector<std::string>& arguments);
/// What -s and -i give the shell. As in sudo, the shell expands variables and nothing else.
std::string shell_line(const std::vector<std::string>& command);

}  // namespace agentuser::inside::sudo
