#include "lib/protocol/bridge_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/files.h"

namespace agentuser::inline protocol {

Fd hint_to_bridge(const std::string& directory, const std::string& hint) {
  Fd bridge(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  join_path(directory, kBridgeSocketName).copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(bridge.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 ||
      ::send(bridge.get(), hint.data(), hint.size(), MSG_NOSIGNAL) < 0) {
    return {};
  }
  return bridge;
}

}  // namespace agentuser::inline protocol
