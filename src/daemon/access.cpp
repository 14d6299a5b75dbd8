#include "daemon/access.h"

#include "accounts/account.h"
#include "base/text.h"

namespace agentuser {

Identity identify_caller(const BusRequest& request) {
  if (is_agent_account(request.uid))
    throw Error("agents may not use agentuser", {}, ErrorKind::kDenied);
  auto caller = find_user(request.uid);
  if (!caller)
    throw Error("uid " + std::to_string(request.uid) + " has no account", {}, ErrorKind::kDenied);
  return std::move(*caller);
}

bool is_owner(const Identity& caller, const Record& record) {
  return caller.uid == record.owner_uid && caller.name == record.owner_name;
}

void authorize(Polkit& polkit, const BusRequest& request, const Identity& caller,
               const std::string& action) {
  const Polkit::Answer answer = polkit.ask(request.bus_name, request.uid, action);
  if (answer == Polkit::Answer::kYes) return;
  const ErrorKind kind =
      answer == Polkit::Answer::kNo ? ErrorKind::kDenied : ErrorKind::kNeedsPassword;
  if (action == kManageAll) {
    throw Error("not authorised: acting on other people's agents needs an administrator",
                "the same command with sudo", kind);
  }
  throw Error("not authorised: you are not in the group agentuser",
              "ask an administrator to run: sudo usermod -aG agentuser " + shell_quote(caller.name),
              kind);
}

}  // namespace agentuser
