// agentuser-session ACCOUNT: one login of `agentuser run`. The daemon starts it as root, with the
// caller's socket as descriptor 3, once it has authorised the caller. It reads nothing from that
// socket until it is confined and has become the agent.
#include <security/pam_appl.h>
#include <sys/prctl.h>

#include <cstdlib>
#include <span>
#include <string>

#include "base/credentials.h"
#include "base/error.h"
#include "base/files.h"
#include "base/locations.h"
#include "session/protocol.h"
#include "session/supervisor.h"

namespace agentuser {
namespace {

constexpr int kCallerSocket = 3;

/// Passes notices on to the caller, and keeps the last error in `refusal`. It answers no question,
/// so no input reaches root.
int converse(int count, const pam_message** messages, pam_response** responses, void* refusal) {
  const auto size = static_cast<std::size_t>(count);
  try {
    for (const pam_message* message : std::span(messages, size)) {
      if (message->msg_style == PAM_TEXT_INFO) {
        send_message(kCallerSocket, MessageKind::kNotice, message->msg);
      } else if (message->msg_style == PAM_ERROR_MSG) {
        *static_cast<std::string*>(refusal) = message->msg;
      } else {
        return PAM_CONV_ERR;
      }
    }
  } catch (const std::exception&) {
    return PAM_CONV_ERR;
  }
  *responses = static_cast<pam_response*>(std::calloc(size, sizeof(pam_response)));
  return *responses == nullptr ? PAM_BUF_ERR : PAM_SUCCESS;
}

/// The session is never closed, since by its end this process has no privilege to close it with.
/// The module leaves a descriptor open, whose closing at exit marks the logout.
void open_pam_session(const std::string& account) {
  static std::string refusal;
  static const pam_conv conversation{converse, &refusal};
  static pam_handle_t* handle = nullptr;
  int result = ::pam_start("agentuser", account.c_str(), &conversation, &handle);
  if (result == PAM_SUCCESS) result = ::pam_acct_mgmt(handle, 0);
  if (result == PAM_SUCCESS) result = ::pam_open_session(handle, 0);
  if (result == PAM_SUCCESS) return;
  if (!refusal.empty()) throw read_described_error(refusal);
  throw Error("the login as " + account + " was refused: " + ::pam_strerror(handle, result),
              "agentuser doctor");
}

/// Everything that runs as root. The order matters.
void enter_sandbox_as(const std::string& account) {
  // First, while the user database is still the host's. The name is the daemon's, not the caller's.
  const auto agent = find_user(account);
  if (!agent || agent->gid != find_group(kAgentGroup)) {
    throw Error(account + " is not an agent's account", "agentuser doctor");
  }
  // pam_agentuser.so moves this process into its scope, the sandbox's namespaces and the filter.
  open_pam_session(account);
  // A stack without the module succeeds too. Only root can make this file, and only a sandbox has
  // it.
  if (!path_exists(kEnvironmentFile) || ::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1) {
    throw Error("the login as " + account + " was refused: PAM did not confine it",
                "agentuser doctor");
  }
  // This process stays outside the pid namespace and is not dumpable, so the agent can neither
  // name it nor take the caller's socket from it.
  become(*agent);
}

void report_failure(const std::exception& error) noexcept {
  try {
    send_message(kCallerSocket, MessageKind::kFailure, describe(error));
  } catch (const std::exception&) {
    // There is no caller to tell; the exit status remains.
  }
}

}  // namespace
}  // namespace agentuser

int main(int count, char** arguments) {
  using namespace agentuser;
  if (count != 2) return 2;
  try {
    enter_sandbox_as(arguments[1]);
    serve_login(kCallerSocket, kShellProgram);
    return 0;
  } catch (const std::exception& error) {
    report_failure(error);
    return 1;
  }
}
