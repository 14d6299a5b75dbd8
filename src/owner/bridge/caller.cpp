#include "owner/bridge/caller.h"

#include "lib/base/files.h"
#include "lib/base/unix_socket.h"
#include "lib/journal/events.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/codec.h"

namespace agentuser::owner::bridge {

BridgeConfig read_bridge_config() {
  return unpack<BridgeConfig>(
      read_file(join_path(kBridgeConfigMount, kBridgeRulesName), kMaxMessageBytes));
}

void Caller::reply(BridgeReply kind, const std::string& text, int descriptor) const try {
  send_packet(connection_.get(), static_cast<char>(kind) + text.substr(0, kMaxBridgePacket - 1),
              descriptor < 0 ? std::vector<int>() : std::vector{descriptor});
} catch (const SystemError&) {
  return;
}

Fd Caller::open_stream() const {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a stream");
  reply(BridgeReply::kDescriptor, {}, Fd(ends[0]).get());
  return Fd(ends[1]);
}

void Caller::log(const std::string& outcome, const std::string& message) const {
  journal::record_event(agent_, {"bridge", message, {{"outcome", outcome}}});
}

}  // namespace agentuser::owner::bridge
