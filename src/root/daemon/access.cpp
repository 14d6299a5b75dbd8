#include "root/daemon/access.h"

#include "root/accounts/account.h"

namespace agentuser::root::daemon {

Identity identify_caller(uid_t uid) {
  if (accounts::is_agent_account(uid))
    throw Error("agents may not use agentuser", {}, ErrorKind::kDenied);
  auto caller = find_user(uid);
  if (!caller)
    throw Error("uid " + std::to_string(uid) + " has no account", {}, ErrorKind::kDenied);
  return std::move(*caller);
}

bool is_owner(const Identity& caller, const agents::Record& record) {
  return caller.uid == record.owner_uid && caller.name == record.owner_name;
}

const char* action_for(Subject subject, const Identity& caller, const agents::Record* named,
                       std::string_view options) {
  if (subject == Subject::kAdministeredAgent) return kManageAll;
  if (named != nullptr) return is_owner(caller, *named) ? kManageOwn : kManageAll;
  // JSON has one way to spell true, so without these four letters the option cannot be set.
  const bool wants_all =
      subject == Subject::kOwnOrAll && options.find("true") != std::string_view::npos;
  return wants_all ? kManageAll : kManageOwn;
}

void require_authorized(bus::Polkit::Answer answer, const Identity& caller,
                        std::string_view action) {
  if (answer == bus::Polkit::Answer::kYes) return;
  const ErrorKind kind =
      answer == bus::Polkit::Answer::kNo ? ErrorKind::kDenied : ErrorKind::kNeedsPassword;
  if (action == kManageAll) {
    throw Error("not authorised: acting on other people's agents needs an administrator",
                "the same command with sudo", kind);
  }
  throw Error("not authorised: you are not in the group agentuser",
              "ask an administrator to run: sudo usermod -aG agentuser " + shell_quote(caller.name),
              kind);
}

}  // namespace agentuser::root::daemon
