#include "gateway/ports/refusals.h"

#include <linux/netlink.h>

#include "gateway/byte_reader.h"
#include "lib/base/error.h"

namespace agentuser::gateway::ports {
namespace {

constexpr std::size_t kMaxRefusalsEachSecond = 16;

}  // namespace

Refusals::Refusals(const Executor& executor, const SocketMaker& inside, RuleEnforcer& enforcer,
                   Publisher& publisher, EventLog& log)
    : enforcer_(enforcer),
      publisher_(publisher),
      log_(log),
      workstation_sockets_(make_workstation_socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG)),
      reports_(executor) {
  // An agent that took the port while the gateway restarted loses only the advice.
  run_and_log([&] {
    reports_.assign(asio::ip::udp::v4(),
                    bound_socket(inside, SOCK_DGRAM, loopback_v4(), kRefusalsPort).release());
    spawn(executor, receive_reports());
  });
}

Task<> Refusals::receive_reports() {
  std::array<char, 2> report{};
  while (reports_.is_open()) {
    ErrorCode error;
    const std::size_t size =
        co_await reports_.async_receive(asio::buffer(report), error_into(error));
    if (error || size != report.size()) continue;
    consider(static_cast<std::uint16_t>(ByteReader({report.data(), size}).number(2)));
  }
}

void Refusals::consider(std::uint16_t port) {
  if (Clock::now() - second_began_ > std::chrono::seconds(1)) {
    second_began_ = Clock::now();
    considered_.clear();
  }
  if (considered_.size() >= kMaxRefusalsEachSecond || !considered_.insert(port).second) return;
  if (!workstation_sockets_.listeners().contains(port)) return;
  // The listener may be this gateway's own, for a server inside that has only just stopped.
  if (publisher_.listens_on(port)) return;
  const Destination to{"localhost", loopback_v4(), port};
  if (const Verdict verdict = enforcer_.judge(to); !verdict.allowed)
    log_.record(connection_event(to, verdict, {}));
}

}  // namespace agentuser::gateway::ports
