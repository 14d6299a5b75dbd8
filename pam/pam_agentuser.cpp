// Puts an agent's login in its scope and sandbox, or denies it. Other people are not touched.
#include <fcntl.h>
#include <sched.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <syslog.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "lib/base/locations.h"
#include "lib/protocol/admission.h"
#include "lib/protocol/install_filter.h"

namespace agentuser::pam {
namespace {

/// base/fd.h would bring a library with it.
struct Closer {
  int fd = -1;

  Closer() = default;
  Closer(const Closer&) = delete;
  Closer& operator=(const Closer&) = delete;
  ~Closer() {
    if (fd >= 0) ::close(fd);
  }
};

struct Admission {
  AdmissionReply reply;
  Closer init;
  Closer filter;
};

const passwd* find_agent(pam_handle_t* pam) {
  const void* user = nullptr;
  if (::pam_get_item(pam, PAM_USER, &user) != PAM_SUCCESS || user == nullptr) return nullptr;
  const passwd* account = ::pam_modutil_getpwnam(pam, static_cast<const char*>(user));
  if (account == nullptr) return nullptr;
  std::array<char, sizeof kMarkersDirectory + 16> marker{};
  std::snprintf(marker.data(), marker.size(), "%s/%u", kMarkersDirectory, account->pw_uid);
  struct stat status {};
  // If this fails for an agent, the profile's next line still refuses it by its group.
  const bool marked =
      ::lstat(marker.data(), &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == 0;
  return marked ? account : nullptr;
}

/// Fails unless it was root who began to listen at `path`.
bool connect_to_root(const char* path, Closer& connection) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  // A login may have to wait for its own agent's `create` or `sync`, but not for ever.
  const timeval patience{.tv_sec = 120};
  ucred peer{};
  socklen_t size = sizeof peer;
  connection.fd = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  return connection.fd >= 0 &&
         ::setsockopt(connection.fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
         ::setsockopt(connection.fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
         ::connect(connection.fd, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
         ::getsockopt(connection.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == 0;
}

bool send_request(pam_handle_t* pam, int connection, uid_t agent) {
  AdmissionRequest request{.uid = agent};
  const void* service = nullptr;
  if (::pam_get_item(pam, PAM_SERVICE, &service) == PAM_SUCCESS && service != nullptr) {
    std::snprintf(request.service.data(), request.service.size(), "%s",
                  static_cast<const char*>(service));
  }
  return TEMP_FAILURE_RETRY(::send(connection, &request, sizeof request, MSG_NOSIGNAL)) ==
         sizeof request;
}

bool receive_reply(int connection, Admission& admission) {
  std::array<int, 2> fds{-1, -1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fds)> control{};
  iovec part{&admission.reply, sizeof admission.reply};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  if (TEMP_FAILURE_RETRY(::recvmsg(connection, &message, MSG_CMSG_CLOEXEC)) !=
      sizeof admission.reply)
    return false;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS &&
      header->cmsg_len == CMSG_LEN(sizeof fds)) {
    std::memcpy(fds.data(), CMSG_DATA(header), sizeof fds);
  }
  admission.init.fd = fds[0];
  admission.filter.fd = fds[1];
  admission.reply.refusal.back() = '\0';
  return true;
}

bool empty_bounding_set() {
  for (int capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if (::prctl(PR_CAPBSET_DROP, capability) < 0) return false;
  }
  return true;
}

/// Whoever holds the listener can let any openat2 pass, so only the sandbox's pid 1 may get it. The
/// socket is in a directory that only root can write, and the agent cannot trace pid 1.
void send_to_opener(int listener) {
  Closer connection;
  if (!connect_to_root(kOpenerSocket, connection)) return;
  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof listener)> control{};
  const cmsghdr header{
      .cmsg_len = CMSG_LEN(sizeof listener), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(control.data(), &header, sizeof header);
  std::memcpy(&control[CMSG_LEN(0)], &listener, sizeof listener);
  const msghdr message{.msg_iov = &part,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
  TEMP_FAILURE_RETRY(::sendmsg(connection.fd, &message, MSG_NOSIGNAL));
}

/// If the listener cannot be made or sent, the login is still confined and openat2 gives ENOSYS. A
/// process can have only one listener, and the runtime of a container may have taken it.
bool install_filter(const SeccompProgram& program) {
  Closer listener;
  if (program.needs_opener()) listener.fd = program.install_with_listener();
  if (listener.fd < 0) return program.install();
  send_to_opener(listener.fd);
  return true;
}

/// Confines the calling process and its children for good, and returns the step that failed. The
/// caller keeps the capabilities that it has, since it has yet to become the agent; none outlasts
/// that.
const char* confine(const Admission& admission) {
  constexpr int kNamespaces =
      CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP | CLONE_NEWNET;
  // First: needs CAP_SYS_ADMIN and a single thread. It joins all of them or none.
  if (::setns(admission.init.fd, kNamespaces) < 0) return "join the sandbox";
  // A directory that the caller has open would be a way back to the host's files.
  if (::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) < 0) return "withhold descriptors";
  if (!empty_bounding_set()) return "drop capabilities";
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) return "forbid new privileges";
  // Last: it forbids setns().
  if (!install_filter(SeccompProgram(admission.filter.fd))) return "install the seccomp filter";
  return nullptr;
}

/// PAM_PERM_DENIED, because sudo runs its command anyway after PAM_SESSION_ERR.
int deny(pam_handle_t* pam, const char* reason) {
  ::pam_syslog(pam, LOG_ERR, "%s", reason);
  ::pam_error(pam, "agentuser: %s", reason);
  return PAM_PERM_DENIED;
}

int open_session(pam_handle_t* pam) {
  const passwd* agent = find_agent(pam);
  if (agent == nullptr) return PAM_IGNORE;
  Closer connection;
  Admission admission;
  if (!connect_to_root(kLoginSocket, connection) ||
      !send_request(pam, connection.fd, agent->pw_uid) ||
      !receive_reply(connection.fd, admission)) {
    return deny(
        pam,
        "agentuserd does not answer, so the login cannot be confined\n  try: agentuser doctor");
  }
  if (admission.reply.admitted != 1) return deny(pam, admission.reply.refusal.data());
  if (const char* step = confine(admission)) {
    std::array<char, 256> reason{};
    std::snprintf(reason.data(), reason.size(), "cannot %s: %s", step, std::strerror(errno));
    return deny(pam, reason.data());
  }
  // Left open: the daemon sees the logout when this process ends.
  connection.fd = -1;
  return PAM_SUCCESS;
}

}  // namespace
}  // namespace agentuser::pam

extern "C" [[gnu::visibility("default")]] int pam_sm_open_session(pam_handle_t* pamh, int /*flags*/,
                                                                  int /*argc*/,
                                                                  const char** /*argv*/) {
  return agentuser::pam::open_session(pamh);
}

/// libpam repeats the path that it took when the session opened, whatever is returned here.
extern "C" [[gnu::visibility("default")]] int pam_sm_close_session(pam_handle_t* /*pamh*/,
                                                                   int /*flags*/, int /*argc*/,
                                                                   const char** /*argv*/) {
  return PAM_IGNORE;
}
