#include "lib/base/forking_server.h"

#include <unistd.h>

#include <csignal>

#include "lib/base/error.h"
#include "lib/base/unix_socket.h"

namespace agentuser::inline base {

void serve_in_child_processes(const std::function<void(Fd connection)>& serve) {
  constexpr int kListener = 3;
  static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
  for (;;) {
    Fd connection(::accept4(kListener, nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection && (errno == EINTR || errno == ECONNABORTED)) continue;
    check(connection.get(), "accept a connection on the socket from systemd");
    // If there is no room for a process, closing the connection tells the caller so.
    if (peer_of(connection.get()).uid != 0 || ::fork() != 0) continue;
    ::close(kListener);
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    ::_exit(run_and_log([&] { serve(std::move(connection)); }));
  }
}

}  // namespace agentuser::inline base
