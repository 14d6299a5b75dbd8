#include "lib/protocol/socket_source.h"

#include <linux/netlink.h>

#include <array>
#include <cstring>

#include "lib/base/error.h"
#include "lib/base/unix_socket.h"

namespace agentuser::inline protocol {
namespace {

struct SocketRequest {
  int domain;
  int type;
  int protocol;
};

bool is_offered(const SocketRequest& request) {
  if (request.domain == AF_NETLINK) return request.protocol == NETLINK_SOCK_DIAG;
  if (request.domain == AF_UNIX) return request.type == SOCK_STREAM;
  return (request.domain == AF_INET || request.domain == AF_INET6) &&
         (request.type == SOCK_STREAM || request.type == SOCK_DGRAM);
}

template <typename Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

Fd request_socket(int source, int domain, int type, int protocol) {
  send_packet(source,
              bytes_of(SocketRequest{domain, type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC), protocol}));
  int error = EPIPE;
  auto reply = receive_packet(source, sizeof error);
  if (reply && reply->descriptors.size() == 1) return std::move(reply->descriptors[0]);
  if (reply && reply->data.size() == sizeof error)
    std::memcpy(&error, reply->data.data(), sizeof error);
  throw SystemError("cannot get a socket in the sandbox", error);
}

bool serve_socket_request(int peer, const Fd& listener_events) {
  SocketRequest request{};
  const auto packet = receive_packet(peer, sizeof request);
  if (!packet || packet->data.size() != sizeof request) return false;
  std::memcpy(&request, packet->data.data(), sizeof request);
  errno = EPERM;
  const Fd made(
      is_offered(request)
          ? ::socket(request.domain, request.type | SOCK_NONBLOCK | SOCK_CLOEXEC, request.protocol)
          : -1);
  const Fd& given = request.domain == kListenerEvents ? listener_events : made;
  const int error = given ? 0 : errno;
  send_packet(peer, bytes_of(error), given ? std::vector{given.get()} : std::vector<int>{});
  return true;
}

}  // namespace agentuser::inline protocol
