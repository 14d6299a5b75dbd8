#include "inside/preload/keeper_client.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace agentuser::inside::preload {
namespace {

/// The keeper answers nothing during its first walk, which in a very large tree takes this long.
constexpr int kPatienceMilliseconds = 60'000;

int ask_once(const FileRequest& request, std::string_view path, std::string_view contents) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(kFileRequestSocket).copy(address.sun_path, sizeof address.sun_path - 1);
  std::array<iovec, 3> parts{{{const_cast<FileRequest*>(&request), sizeof request},
                              {const_cast<char*>(path.data()), path.size()},
                              {const_cast<char*>(contents.data()), contents.size()}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  pollfd keeper{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), POLLIN, 0};
  int error = EPERM;
  if (TEMP_FAILURE_RETRY(
          ::connect(keeper.fd, reinterpret_cast<sockaddr*>(&address), sizeof address)) == 0) {
    // A keeper that has had too many requests replies without reading this one.
    TEMP_FAILURE_RETRY(::sendmsg(keeper.fd, &message, MSG_NOSIGNAL));
    if (TEMP_FAILURE_RETRY(::poll(&keeper, 1, kPatienceMilliseconds)) == 1 &&
        ::recv(keeper.fd, &error, sizeof error, MSG_DONTWAIT) != sizeof error) {
      error = EAGAIN;
    }
  }
  ::close(keeper.fd);
  return error;
}

}  // namespace

std::string_view path_of_descriptor(int file, PathBuffer& buffer) {
  std::array<char, 32> link{};
  static_cast<void>(std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", file));
  const ssize_t size = ::readlink(link.data(), buffer.data(), buffer.size() - 1);
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

int ask_keeper(FileRequest request, std::string_view path, std::string_view contents) {
  constexpr int kPauseMilliseconds = 20;
  if (contents.size() > kMaxRequestContents) return EFBIG;
  request.path_size = path.size();
  for (int waited = 0; waited < kPatienceMilliseconds; waited += kPauseMilliseconds) {
    if (const int error = ask_once(request, path, contents); error != EAGAIN) return error;
    ::poll(nullptr, 0, kPauseMilliseconds);
  }
  return EPERM;
}

}  // namespace agentuser::inside::preload
