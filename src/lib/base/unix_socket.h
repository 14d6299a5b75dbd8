// Messages, with descriptors attached, on SOCK_SEQPACKET Unix sockets.
#pragma once

#include <sys/socket.h>

#include <vector>

#include "lib/base/fd.h"

namespace agentuser::inline base {

inline constexpr std::size_t kMaxPassedDescriptors = 8;

struct Packet {
  std::string data;
  std::vector<Fd> descriptors;
};

std::pair<Fd, Fd> make_socket_pair();
/// Replaces any socket that is at `path`.
Fd listen_on(const std::string& path, mode_t mode);
Fd connect_to(const std::string& path, int type = SOCK_SEQPACKET);
ucred peer_of(int socket);

/// `data` is not empty. Never raises SIGPIPE.
void send_packet(int socket, std::string_view data, const std::vector<int>& descriptors = {});
/// Empty when the peer has gone. Throws if the message is longer than `limit`.
std::optional<Packet> receive_packet(int socket, std::size_t limit);

}  // namespace agentuser::inline base
