#include "lib/base/error.h"

#include <cstdio>
#include <system_error>
#include <utility>

#include "lib/base/text.h"

namespace agentuser::inline base {

Error::Error(const std::string& cause, std::string next_step, ErrorKind kind)
    : std::runtime_error(cause), next_step_(std::move(next_step)), kind_(kind) {}

SystemError::SystemError(const std::string& cause, int number)
    : Error(cause + ": " + std::generic_category().message(number),
            number == ENOSPC || number == EDQUOT ? "free some disk space, then repeat the command"
                                                 : ""),
      number_(number) {}

void throw_errno(std::string_view action, std::string_view object) {
  const int number = errno;
  std::string cause = "cannot " + std::string(action);
  if (!object.empty()) cause.append(" ").append(object);
  throw SystemError(cause, number);
}

std::string describe(const std::exception& error) {
  std::string text = printable(error.what());
  const auto* ours = dynamic_cast<const Error*>(&error);
  if (ours != nullptr && !ours->next_step().empty()) {
    text += "\n  try: " + printable(ours->next_step());
  }
  return text;
}

int run_and_log(const std::function<void()>& work) try {
  work();
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", describe(error).c_str()));
  return 1;
}

}  // namespace agentuser::inline base
