#include "network/gateway_unit.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <chrono>

#include "base/error.h"
#include "base/files.h"
#include "base/locations.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "network/address_filter.h"
#include "network/host_rule.h"
#include "network/watchers.h"

namespace agentuser {
namespace {

/// Where each gateway, and nobody else, sees its own gateway directory.
constexpr char kGatewayConfigMount[] = "/run/agentuser-gateway/config";
constexpr std::size_t kControlReplyLimit = 16U << 10U;

std::string gateway_runtime_name(uid_t agent) {
  return "agentuser-gateway/" + std::to_string(agent);
}

/// Empty if the gateway is down. The gateway owns the directory, so its entry is not followed, and
/// the socket does not block, so a full queue cannot hold root up.
Fd connect_to_gateway(uid_t agent) {
  const std::string path = "/run/" + gateway_runtime_name(agent) + "/" + kGatewayControlName;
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

/// The words of the reply after "ok"; none if the gateway is down.
std::vector<std::string> ask_gateway(uid_t agent, const std::string& request,
                                     std::chrono::seconds patience) {
  const Fd control = connect_to_gateway(agent);
  if (!control) return {};
  send_packet(control.get(), request);
  if (!wait_readable(control.get(), patience)) {
    throw Error("the agent's gateway does not answer", "stop the agent, and enter it again");
  }
  const auto reply = receive_packet(control.get(), kControlReplyLimit);
  if (!reply) return {};
  std::vector<std::string> parts = words(reply->data);
  if (parts.empty() || parts.front() != kControlSuccess) {
    throw Error("the agent's gateway failed: " + printable(reply->data));
  }
  parts.erase(parts.begin());
  return parts;
}

/// For reports, which a gateway in trouble must not hold up.
std::vector<std::string> ask_gateway_briefly(uid_t agent, const std::string& request) {
  try {
    return ask_gateway(agent, request, std::chrono::seconds(1));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

UnitProperties gateway_unit(const std::string& gateway_directory, const GatewayConfig& config) {
  using std::string;
  using Strings = std::vector<string>;
  const string runtime_name = gateway_runtime_name(config.agent);
  return {
      {"Type", string("notify")},
      {"ExecStart", ExecCommand{{kGatewayProgram, kGatewayConfigMount, "/run/" + runtime_name}}},
      {"Restart", string("always")},
      {"RestartUSec", std::uint64_t{500'000}},
      {"StartLimitIntervalUSec", std::uint64_t{0}},
      {"TimeoutStartUSec", std::uint64_t{30'000'000}},
      {"RuntimeDirectory", Strings{runtime_name}},
      {"RuntimeDirectoryMode", std::uint32_t{0700}},
      // For the address book, which outlives a restart.
      {"FileDescriptorStoreMax", std::uint32_t{1}},
      {"BindReadOnlyPaths", BindPaths{{{gateway_directory, kGatewayConfigMount}}}},
      // Two sockets and up to two pipes for each connection.
      {"LimitNOFILE", std::uint64_t{32768}},
      {"LimitNOFILESoft", std::uint64_t{32768}},
      // A core file would hold the keys.
      {"LimitCORE", std::uint64_t{0}},
      {"LimitCORESoft", std::uint64_t{0}},
      {"DynamicUser", true},
      {"CapabilityBoundingSet", std::uint64_t{0}},
      {"NoNewPrivileges", true},
      {"ProtectHome", string("yes")},
      {"ProtectSystem", string("strict")},
      {"ProtectProc", string("invisible")},
      {"PrivateDevices", true},
      {"MemoryDenyWriteExecute", true},
      {"SystemCallArchitectures", Strings{"native"}},
      {"SystemCallFilter", NameFilter{true, {"@system-service"}}},
      {"RestrictNamespaces", std::uint64_t{0}},
      {"RestrictAddressFamilies",
       NameFilter{true, {"AF_UNIX", "AF_INET", "AF_INET6", "AF_NETLINK"}}},
      {"IPAddressDeny", gateway_denied_ranges(config)},
  };
}

void reload_gateway(uid_t agent) { ask_gateway(agent, kReloadRequest, std::chrono::seconds(10)); }

std::vector<PublishedPort> published_ports(uid_t agent) {
  const std::vector<std::string> numbers = ask_gateway_briefly(agent, kPortsRequest);
  std::vector<PublishedPort> ports;
  for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) {
    const auto inside = parse_integer<std::uint16_t>(numbers[i]);
    const auto outside = parse_integer<std::uint16_t>(numbers[i + 1]);
    if (inside && outside) ports.push_back({*inside, *outside});
  }
  return ports;
}

std::vector<Question> waiting_connections(uid_t agent) {
  note_watcher(agent);
  const std::vector<std::string> parts = ask_gateway_briefly(agent, kQuestionsRequest);
  std::vector<Question> questions;
  for (std::size_t i = 0; i + 2 < parts.size(); i += 3) {
    const auto id = parse_integer<std::uint64_t>(parts[i]);
    const auto address = IpAddress::parse(parts[i + 1]);
    const auto host = address ? address->str() : canonical_host_name(parts[i + 1]);
    const auto port = parse_integer<std::uint16_t>(parts[i + 2]);
    // The rule is made here, so that a gateway cannot show one host and have another allowed.
    if (id && host && port) questions.push_back({*id, *host, *port, rule_for(*host, *port)});
  }
  return questions;
}

void answer_connection(uid_t agent, std::uint64_t id, bool allow) {
  const std::string verb = allow ? kGrantRequest : kRefuseRequest;
  ask_gateway(agent, verb + " " + std::to_string(id), std::chrono::seconds(10));
}

}  // namespace agentuser
