#include "owner/history/keeper_link.h"

#include <fcntl.h>

#include <cstdio>
#include <thread>

#include "lib/base/files.h"
#include "lib/base/unix_socket.h"

namespace agentuser::owner::history {
namespace {

constexpr char kSocketName[] = "keeper.socket";

/// The full path may be too long for a socket's address.
std::string socket_in(const Fd& directory) {
  return join_path(proc_path(directory.get()), kSocketName);
}

std::optional<RecordingReply> ask_once(const Fd& directory, KeeperRequest request) try {
  constexpr std::size_t kLongestReply = 16U << 10U;
  const Fd keeper = connect_to(socket_in(directory));
  const auto letter = static_cast<char>(request);
  send_packet(keeper.get(), {&letter, 1});
  while (wait_readable(keeper.get(), std::chrono::minutes(1))) {
    const auto reply = receive_packet(keeper.get(), kLongestReply);
    if (!reply) return std::nullopt;
    if (reply->data != kStillRecording) return unpack<RecordingReply>(reply->data);
  }
  throw Error("the keeper does not answer", "agentuser stop, and repeat the command");
} catch (const SystemError&) {
  return std::nullopt;
}

}  // namespace

Fd listen_for_commands(const std::string& store_directory) {
  const Fd directory = open_file(store_directory, O_PATH | O_DIRECTORY);
  const std::string path = socket_in(directory);
  // A command that waits for this keeper would give up if the name were missing for a moment.
  Fd socket = listen_on(path + ".new", 0600);
  check(std::rename((path + ".new").c_str(), path.c_str()), "replace", kSocketName);
  return socket;
}

void stop_listening(const std::string& store_directory) {
  remove_file(join_path(store_directory, kSocketName));
}

std::optional<RecordingReply> ask_keeper(const std::string& store_directory, KeeperRequest request,
                                         bool is_running) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  // A keeper removes its socket when it ends, so one that refuses was left by a crash.
  while (path_exists(join_path(store_directory, kSocketName))) {
    auto reply = ask_once(open_file(store_directory, O_PATH | O_DIRECTORY), request);
    if (reply || !is_running || std::chrono::steady_clock::now() > deadline) return reply;
    std::this_thread::sleep_for(50ms);
  }
  return std::nullopt;
}

}  // namespace agentuser::owner::history
