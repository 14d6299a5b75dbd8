#include "owner/keeper/agent_requests.h"

#include <climits>
#include <cstring>
#include <thread>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"

namespace agentuser::owner::keeper {
namespace {

constexpr std::size_t kLargestRequest = sizeof(FileRequest) + PATH_MAX + kMaxRequestContents;

/// Returns the reply to the one request on `connection`.
int relay_request(int connection, int guard, std::string& buffer) {
  if (!wait_readable(connection, std::chrono::milliseconds(200))) return EAGAIN;
  // With no room for them, the kernel drops any descriptors that came.
  const ssize_t size = ::recv(connection, buffer.data(), buffer.size(), MSG_DONTWAIT | MSG_TRUNC);
  if (size <= 0 || static_cast<std::size_t>(size) > buffer.size()) return EINVAL;
  const std::string_view packet(buffer.data(), static_cast<std::size_t>(size));
  if (!parse_agent_request(packet)) return EINVAL;
  send_packet(guard, packet);
  int error = EIO;
  check(TEMP_FAILURE_RETRY(::recv(guard, &error, sizeof error, 0)), "wait for the guard");
  return error;
}

[[noreturn]] void relay_requests(const Fd& listener, const Fd& guard) {
  std::string buffer;
  auto second_began = std::chrono::steady_clock::now();
  for (unsigned count = 0;; ++count) {
    const Fd connection(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (const auto now = std::chrono::steady_clock::now();
        now - second_began >= std::chrono::seconds(1)) {
      second_began = now;
      count = 0;
    }
    buffer.resize(kLargestRequest);
    int error = EAGAIN;
    if (connection && count < AgentRequests::kMostInSecond)
      run_and_log([&] { error = relay_request(connection.get(), guard.get(), buffer); });
    ::send(connection.get(), &error, sizeof error, MSG_DONTWAIT | MSG_NOSIGNAL);
    // A socket that is closed with a packet unread resets its peer, which would lose the reply.
    ::recv(connection.get(), buffer.data(), 1, MSG_DONTWAIT);
  }
}

}  // namespace

std::optional<AgentRequest> parse_agent_request(std::string_view packet) {
  FileRequest header;
  if (packet.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, packet.data(), sizeof header);
  packet.remove_prefix(sizeof header);
  if (header.action > FileAction::kBeginStep || header.mode > 07777 ||
      header.path_size > std::min<std::size_t>(packet.size(), PATH_MAX - 1)) {
    return std::nullopt;
  }
  AgentRequest request{header.action,
                       header.mode,
                       header.inode,
                       {{{header.times[0], header.times[1]}, {header.times[2], header.times[3]}}},
                       std::string(packet.substr(0, header.path_size)),
                       std::string(packet.substr(header.path_size))};
  const bool has_contents =
      request.action == FileAction::kWriteForGit || request.action == FileAction::kBeginStep;
  const std::size_t most = has_contents ? kMaxRequestContents : 0;
  if (!is_normal_path(request.path) || request.contents.size() > most) return std::nullopt;
  return request;
}

AgentRequests::AgentRequests(Fd listener) {
  auto ends = make_socket_pair();
  thread_ = std::move(ends.first);
  std::thread(relay_requests, std::move(listener), std::move(ends.second)).detach();
}

std::optional<AgentRequest> AgentRequests::take() {
  if (!wait_readable(thread_.get(), std::chrono::milliseconds(0))) return std::nullopt;
  return parse_agent_request(receive_packet(thread_.get(), kLargestRequest).value().data);
}

void AgentRequests::reply(int error) const {
  send_packet(thread_.get(), {reinterpret_cast<const char*>(&error), sizeof error});
}

}  // namespace agentuser::owner::keeper
