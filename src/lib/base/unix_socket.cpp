#include "lib/base/unix_socket.h"

#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "lib/base/error.h"
#include "lib/base/files.h"

namespace agentuser::inline base {
namespace {

struct ControlBuffer {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxPassedDescriptors * sizeof(int))> bytes{};
};

using Attach = int (*)(int, const sockaddr*, socklen_t);

Fd attached_socket(const std::string& path, int type, Attach attach, std::string_view action) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    throw Error("the socket path " + path + " is too long");
  path.copy(address.sun_path, path.size());
  Fd socket(check(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0), "make a socket"));
  check(TEMP_FAILURE_RETRY(
            attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address)),
        action, path);
  return socket;
}

}  // namespace

std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd listen_on(const std::string& path, mode_t mode) {
  remove_file(path);
  Fd socket = attached_socket(path, SOCK_SEQPACKET, ::bind, "listen on");
  check(::chmod(path.c_str(), mode), "set the mode of", path);
  check(::listen(socket.get(), SOMAXCONN), "listen on", path);
  return socket;
}

Fd connect_to(const std::string& path, int type) {
  return attached_socket(path, type, ::connect, "connect to");
}

ucred peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  check(::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size), "identify a peer");
  return peer;
}

void send_packet(int socket, std::string_view data, const std::vector<int>& descriptors) {
  if (descriptors.size() > kMaxPassedDescriptors) throw Error("too many descriptors for a message");
  iovec part{const_cast<char*>(data.data()), data.size()};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  ControlBuffer control;
  if (!descriptors.empty()) {
    const std::size_t size = descriptors.size() * sizeof(int);
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(size);
    auto* header = reinterpret_cast<cmsghdr*>(control.bytes.data());
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(size);
    std::memcpy(CMSG_DATA(header), descriptors.data(), size);
  }
  check(TEMP_FAILURE_RETRY(::sendmsg(socket, &message, MSG_NOSIGNAL)), "send a message");
}

std::optional<Packet> receive_packet(int socket, std::size_t limit) {
  Packet packet{std::string(limit, '\0'), {}};
  iovec part{packet.data.data(), limit};
  ControlBuffer control;
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.bytes.data(),
                 .msg_controllen = control.bytes.size()};
  const ssize_t size = TEMP_FAILURE_RETRY(::recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  if (size < 0 && errno == ECONNRESET) return std::nullopt;
  check(size, "receive a message");

  for (auto* header = CMSG_FIRSTHDR(&message); header != nullptr;
       header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t at = 0; at < header->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
      packet.descriptors.emplace_back(fd);
    }
  }
  if (size == 0) return std::nullopt;
  if ((message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0) throw Error("a message is too long");
  packet.data.resize(static_cast<std::size_t>(size));
  return packet;
}

}  // namespace agentuser::inline base
