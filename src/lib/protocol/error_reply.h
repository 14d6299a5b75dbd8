// The one form in which an error crosses from one process to another, D-Bus included.
#pragma once

#include "lib/base/error.h"
#include "lib/base/fields.h"

namespace agentuser::inline protocol {

struct ErrorReply {
  /// The ErrorKind, as the name of a D-Bus error. Any other name stands for kFailed.
  std::string name;
  /// The cause and, on a second line, the next step. Safe to print.
  std::string message;

  AGENTUSER_FIELDS(name, message)
};

inline constexpr std::string_view kErrorNamePrefix = "org.agentuser.Error.";

ErrorReply to_error_reply(const std::exception& error);
/// Also takes the text of describe(), which is all that PAM can carry.
Error from_error_reply(const ErrorReply& reply);

}  // namespace agentuser::inline protocol
