#include "root/agents/gateway_control.h"

#include <fcntl.h>
#include <sys/un.h>

#include "lib/base/unix_socket.h"
#include "lib/protocol/watchers.h"
#include "root/agents/planner_client.h"
#include "root/units/services.h"

namespace agentuser::root::agents {
namespace {

constexpr std::size_t kControlReplyLimit = 16U << 10U;

/// Empty if the gateway is down. The gateway owns the directory, so its entry is not followed, and
/// the socket does not block, so a full queue cannot hold root up.
Fd connect_to_gateway(uid_t agent) {
  const std::string path = "/run/" + units::gateway_runtime_name(agent) + "/" + kGatewayControlName;
  const Fd entry(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!entry && errno == ENOENT) return {};
  check(entry.get(), "open", path);
  if (!S_ISSOCK(stat_of(entry.get()).st_mode)) throw Error(path + " is not a socket");

  Fd control(
      check(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  proc_path(entry.get()).copy(address.sun_path, sizeof address.sun_path - 1);
  if (connect(control.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0) {
    if (errno == ECONNREFUSED) return {};
    throw_errno("connect to", path);
  }
  return control;
}

/// What follows "ok" in the reply, which root does not look into. Empty if the gateway is down.
Opaque ask_gateway(uid_t agent, const std::string& request, std::chrono::seconds patience) {
  const Fd control = connect_to_gateway(agent);
  if (!control) return {};
  send_packet(control.get(), request);
  if (!wait_readable(control.get(), patience)) {
    throw Error("the agent's gateway does not answer", "stop the agent, and enter it again");
  }
  const auto reply = receive_packet(control.get(), kControlReplyLimit);
  if (!reply) return {};
  if (!reply->data.starts_with(kControlSuccess))
    throw Error("the agent's gateway failed: " + printable(reply->data));
  return {reply->data.substr(std::size(kControlSuccess) - 1)};
}

/// For reports, which a gateway in trouble must not hold up.
Opaque ask_gateway_briefly(uid_t agent, const std::string& request) {
  try {
    return ask_gateway(agent, request, std::chrono::seconds(1));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

void reload_gateway(uid_t agent) { ask_gateway(agent, kReloadRequest, std::chrono::seconds(10)); }

Opaque published_ports(uid_t agent) { return ask_gateway_briefly(agent, kPortsRequest); }

Opaque open_connections(uid_t agent) { return ask_gateway_briefly(agent, kConnectionsRequest); }

std::vector<Question> waiting_connections(uid_t agent) {
  note_watcher(agent);
  const Opaque waiting = ask_gateway_briefly(agent, kQuestionsRequest);
  return waiting.bytes.empty() ? std::vector<Question>{} : ask_planner(QuestionsRequest{waiting});
}

void answer_connection(uid_t agent, std::uint64_t id, bool allow) {
  const std::string verb = allow ? kGrantRequest : kRefuseRequest;
  ask_gateway(agent, verb + " " + std::to_string(id), std::chrono::seconds(10));
}

}  // namespace agentuser::root::agents
