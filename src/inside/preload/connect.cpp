// Tells the gateway when a program finds nothing on a port of the sandbox's loopback. The owner may
// have a database on that port of the workstation, and `run` can then name the rule that allows it.
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "inside/preload/next.h"
#include "lib/protocol/gateway.h"

namespace agentuser::inside::preload {
namespace {

/// In network order. Zero unless the address is that of localhost.
in_port_t loopback_port(const sockaddr* address, socklen_t size) {
  if (size >= sizeof(sockaddr_in) && address->sa_family == AF_INET) {
    sockaddr_in v4{};
    std::memcpy(&v4, address, sizeof v4);
    if (v4.sin_addr.s_addr == htonl(INADDR_LOOPBACK)) return v4.sin_port;
  } else if (size >= sizeof(sockaddr_in6) && address->sa_family == AF_INET6) {
    sockaddr_in6 v6{};
    std::memcpy(&v6, address, sizeof v6);
    if (IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr)) return v6.sin6_port;
  }
  return 0;
}

/// On loopback the refusal has arrived by now. Unlike SO_ERROR, poll() leaves it for the program.
bool has_failed(int socket) {
  pollfd waiting{.fd = socket, .events = POLLOUT, .revents = 0};
  return ::poll(&waiting, 1, 0) == 1 && (waiting.revents & POLLERR) != 0;
}

void report_refusal(in_port_t port) {
  const int messenger = ::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (messenger < 0) return;
  sockaddr_in gateway{};
  gateway.sin_family = AF_INET;
  gateway.sin_port = htons(kRefusalsPort);
  gateway.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  ::sendto(messenger, &port, sizeof port, 0, reinterpret_cast<sockaddr*>(&gateway), sizeof gateway);
  ::close(messenger);
}

}  // namespace
}  // namespace agentuser::inside::preload

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
AGENTUSER_EXPORT int connect(int socket, const sockaddr* address, socklen_t size) {
  using namespace agentuser::inside::preload;
  const int result = AGENTUSER_NEXT(connect)(socket, address, size);
  const int error = errno;
  if (result == 0 || (error != ECONNREFUSED && error != EINPROGRESS)) return result;
  const in_port_t port = loopback_port(address, size);
  if (port != 0 && (error == ECONNREFUSED || has_failed(socket))) report_refusal(port);
  errno = error;
  return result;
}
