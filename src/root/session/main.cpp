// agentuser-session: opens the logins of `agentuser run`. For each, the daemon sends an account's
// name and the socket of a caller whom it has authorised. Nothing here reads from that socket: once
// PAM has confined the process, it executes agentuser-supervisor as the agent.
//
// With "--check OWNER" it prints what PAM says about that account, so that the daemon loads no
// module.
#include <security/pam_appl.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "lib/base/credentials.h"
#include "lib/base/files.h"
#include "lib/base/forking_server.h"
#include "lib/base/locations.h"
#include "lib/protocol/error_reply.h"
#include "lib/protocol/session_messages.h"

namespace agentuser::root::session {
namespace {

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
  if (!refusal.empty()) throw from_error_reply({.message = refusal});
  throw Error("the login as " + account + " was refused: " + ::pam_strerror(handle, result),
              "agentuser doctor");
}

/// The module's connection to the daemon, which has to outlast the exec. The process has few
/// descriptors, so it is among the first.
int find_pam_connection() {
  constexpr int kDescriptorsSearched = 256;
  for (int fd = STDERR_FILENO + 1; fd < kDescriptorsSearched; ++fd) {
    sockaddr_un peer{};
    socklen_t size = sizeof peer - 1;
    if (::getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        peer.sun_family == AF_UNIX && std::string_view(peer.sun_path) == kLoginSocket)
      return fd;
  }
  return -1;
}

/// Everything that runs as root. The order matters.
[[noreturn]] void enter_sandbox_as(const std::string& account, const Fd& daemon) {
  // This is first, while the user database is still the host's. The name is the daemon's, not the
  // caller's.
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
  // The supervisor stays outside the pid namespace and is not dumpable, so the agent can neither
  // name it nor take the caller's socket from it.
  execute_as(*agent, {kSupervisorProgram}, {daemon.get(), find_pam_connection()});
}

void open_login(Fd daemon) {
  constexpr std::size_t kLongestAccount = 32;
  const auto request = receive_packet(daemon.get(), kLongestAccount);
  if (!request || request->descriptors.size() != 1)
    throw Error("the daemon's request is malformed");
  check(::dup2(request->descriptors.front().get(), kCallerSocket), "take the caller's socket");
  try {
    enter_sandbox_as(request->data, daemon);
  } catch (const std::exception& error) {
    send_message(kCallerSocket, MessageKind::kFailure, to_error_reply(error).message);
  }
}

// The service is the one that every logged-in person already passes. Active Directory's policies
// and FreeIPA's rules would refuse a name of our own until somebody listed it.
void print_account_verdict(const char* owner) {
  ::alarm(20);
  const pam_conv silence{
      [](int, const pam_message**, pam_response**, void*) { return PAM_CONV_ERR; }, nullptr};
  pam_handle_t* handle = nullptr;
  int result = ::pam_start("systemd-user", owner, &silence, &handle);
  if (result == PAM_SUCCESS) result = ::pam_acct_mgmt(handle, PAM_SILENT);
  // A password that is due to be changed is no reason to stop an agent.
  const bool admits = result == PAM_SUCCESS || result == PAM_NEW_AUTHTOK_REQD;
  if (!admits && result != PAM_PERM_DENIED && result != PAM_ACCT_EXPIRED &&
      result != PAM_AUTH_ERR && result != PAM_USER_UNKNOWN)
    throw Error(::pam_strerror(handle, result));
  write_all(STDOUT_FILENO, admits ? "admitted" : "refused");
}

}  // namespace
}  // namespace agentuser::root::session

int main(int count, char** arguments) {
  using namespace agentuser;
  using namespace agentuser::root::session;
  if (count == 3 && std::string_view(arguments[1]) == "--check")
    return run_and_log([&] { print_account_verdict(arguments[2]); });
  return run_and_log([] { serve_in_child_processes(open_login); });
}
