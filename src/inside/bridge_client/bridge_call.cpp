#include "inside/bridge_client/bridge_call.h"

#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/bridge.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::inside::bridge_client {

BridgeCall::BridgeCall(const std::string& request)
    : bridge_(connect_to(join_path(kViewDirectory, kBridgeSocketName))) {
  if (request.size() > kMaxBridgePacket)
    throw Error("the request is longer than the limit of 8 KiB");
  // If the bridge has refused the connection already, its reply says why.
  ::send(bridge_.get(), request.data(), request.size(), MSG_NOSIGNAL);
}

Fd BridgeCall::await_next() {
  for (;;) {
    auto reply = receive_packet(bridge_.get(), kMaxBridgePacket);
    // A refusal that came before the request was read waits behind the reset of the connection.
    if (!reply) reply = receive_packet(bridge_.get(), kMaxBridgePacket);
    if (!reply) throw Error("the bridge to your user ended", "repeat the command");
    const auto kind = static_cast<BridgeReply>(reply->data.front());
    const std::string text = reply->data.substr(1);
    if (kind == BridgeReply::kRefused) throw Refusal(text);
    if (!text.empty()) write_all(STDERR_FILENO, "agentuser: " + text + "\n");
    if (kind != BridgeReply::kNote)
      return reply->descriptors.empty() ? Fd() : std::move(reply->descriptors.front());
  }
}

Fd BridgeCall::await_descriptor() {
  Fd descriptor = await_next();
  if (!descriptor) throw Error("the bridge sent no descriptor");
  return descriptor;
}

void BridgeCall::await_end() { await_next(); }

void copy_stream(int from, int to) try {
  std::vector<char> buffer(std::size_t{1} << 16U);
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(::read(from, buffer.data(), buffer.size()))) > 0;)
    write_all(to, {buffer.data(), static_cast<std::size_t>(size)});
} catch (const SystemError& error) {
  if (error.number() != EPIPE && error.number() != ECONNRESET) throw;
}

}  // namespace agentuser::inside::bridge_client
