#include "lib/protocol/error_reply.h"

#include <array>

#include "lib/base/text.h"

namespace agentuser::inline protocol {
namespace {

std::string error_name(ErrorKind kind) {
  constexpr std::array kNames{"Failed", "Invalid", "NotFound", "Exists", "Denied", "NeedsPassword"};
  return std::string(kErrorNamePrefix) + kNames.at(static_cast<std::size_t>(kind));
}

std::string without_prefix(std::string_view text, std::string_view prefix) {
  text = trim(text);
  return std::string(text.substr(text.starts_with(prefix) ? prefix.size() : 0));
}

}  // namespace

ErrorReply to_error_reply(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  ErrorReply reply{error_name(ours != nullptr ? ours->kind() : ErrorKind::kFailed),
                   printable(error.what())};
  if (ours != nullptr && !ours->next_step().empty())
    reply.message += "\n" + printable(ours->next_step());
  return reply;
}

Error from_error_reply(const ErrorReply& reply) {
  using enum ErrorKind;
  ErrorKind kind = kFailed;
  for (const ErrorKind other : {kInvalid, kNotFound, kExists, kDenied, kNeedsPassword}) {
    if (reply.name == error_name(other)) kind = other;
  }
  const auto lines = split(reply.message, '\n');
  return Error(without_prefix(lines[0], "agentuser: "),
               lines.size() > 1 ? without_prefix(lines[1], "try: ") : "", kind);
}

}  // namespace agentuser::inline protocol
