#include "inside/opener/opener.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <thread>

#include "inside/opener/open_call.h"
#include "lib/base/error.h"
#include "lib/base/unix_socket.h"

namespace agentuser::inside::opener {
namespace {

/// Returns the number that the new descriptor has in the caller.
int open_for_caller(const Fd& listener, const seccomp_notif& notice) {
  const OpenCall call = read_call(notice);
  // If the caller is still waiting, then its pid named no other process while the call was read.
  check(::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id), "find the caller");
  // This copy is closed before the caller goes on, or it could find its new program busy.
  const Fd file = perform(call);
  const seccomp_notif_addfd addition{
      .id = notice.id,
      .srcfd = static_cast<std::uint32_t>(file.get()),
      .newfd_flags = static_cast<std::uint32_t>(call.how.flags & O_CLOEXEC)};
  return check(::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &addition), "pass on a file");
}

/// The answer never lets the kernel go on with the call. The kernel would read the arguments again,
/// and another thread of the caller could have changed them.
void answer(const Fd& listener, const seccomp_notif& notice) {
  seccomp_notif_resp response{.id = notice.id};
  try {
    response.val = open_for_caller(listener, notice);
  } catch (const SystemError& error) {
    response.error = -error.number();
  } catch (const std::exception&) {
    response.error = -ENOSYS;
  }
  // This fails only if the caller has been killed.
  ::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void serve_login(Fd connection) {
  const auto packet = receive_packet(connection.get(), 1);
  connection.reset();
  if (!packet || packet->descriptors.size() != 1) return;
  const Fd& listener = packet->descriptors.front();
  check(::unshare(CLONE_FS), "give the thread a umask of its own");
  for (;;) {
    pollfd source{listener.get(), POLLIN, 0};
    check(TEMP_FAILURE_RETRY(::poll(&source, 1, -1)), "wait for a call");
    if ((source.revents & POLLIN) == 0) return;
    seccomp_notif notice{};
    if (::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0) {
      answer(listener, notice);
    } else if (errno != ENOENT && errno != EINTR) {
      throw_errno("receive a call");
    }
  }
}

}  // namespace

void accept_login(const Fd& socket) {
  run_and_log([&] {
    Fd connection(check(::accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept a login"));
    std::thread([connection = std::move(connection)]() mutable {
      run_and_log([&] { serve_login(std::move(connection)); });
    }).detach();
  });
}

}  // namespace agentuser::inside::opener
