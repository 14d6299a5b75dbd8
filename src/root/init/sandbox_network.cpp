#include "root/init/sandbox_network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <nftables/libnftables.h>
#include <sys/socket.h>

#include <cstring>
#include <memory>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/protocol/gateway.h"

namespace agentuser::root::init {
namespace {

// getaddrinfo() with AI_ADDRCONFIG wants an address that is not loopback in each family. Neither of
// these is ever a real destination, and the unique local one makes clients try IPv4 first.
constexpr char kOwnV4[] = "192.0.0.8";
constexpr char kOwnV6[] = "fd61:6765:6e74::1";

/// The first interface of every network namespace.
constexpr int kLoopbackIndex = 1;

/// One rtnetlink request.
class RouteRequest {
 public:
  template <typename Body>
  RouteRequest(std::uint16_t type, std::uint16_t flags, const Body& body) {
    header_.nlmsg_type = type;
    header_.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
    append(&body, sizeof body);
  }

  RouteRequest& with(std::uint16_t type, const void* data, std::size_t size) {
    const rtattr attribute{static_cast<std::uint16_t>(RTA_LENGTH(size)), type};
    append(&attribute, sizeof attribute);
    append(data, size);
    return *this;
  }

  void send(int netlink, std::string_view action) {
    header_.nlmsg_len = static_cast<std::uint32_t>(sizeof header_ + payload_.size());
    write_all(netlink,
              std::string(reinterpret_cast<const char*>(&header_), sizeof header_) + payload_);
    struct {
      nlmsghdr header;
      nlmsgerr result;
    } reply{};
    check(recv(netlink, &reply, sizeof reply, 0), action);
    errno = -reply.result.error;
    check(reply.result.error, action);
  }

 private:
  /// Everything that is sent here is a multiple of four bytes long, so nothing needs padding.
  void append(const void* data, std::size_t size) {
    payload_.append(static_cast<const char*>(data), size);
  }

  nlmsghdr header_{};
  std::string payload_;
};

void raise_loopback(int netlink) {
  ifinfomsg link{};
  link.ifi_index = kLoopbackIndex;
  link.ifi_flags = link.ifi_change = IFF_UP;
  RouteRequest(RTM_NEWLINK, 0, link).send(netlink, "bring up the sandbox's loopback");
}

/// Gives the sandbox this address, and a route that keeps the whole family on loopback.
void route_family_to_loopback(int netlink, std::uint8_t family, const char* own_text) {
  const std::size_t size = family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr);
  in6_addr own{};
  ::inet_pton(family, own_text, &own);

  ifaddrmsg address{};
  address.ifa_family = family;
  address.ifa_prefixlen = static_cast<std::uint8_t>(8 * size);
  address.ifa_flags = IFA_F_NODAD;
  address.ifa_index = kLoopbackIndex;
  RouteRequest(RTM_NEWADDR, NLM_F_CREATE, address)
      .with(IFA_LOCAL, &own, size)
      .send(netlink, "give the sandbox an address");

  rtmsg route{};
  route.rtm_family = family;
  route.rtm_table = RT_TABLE_MAIN;
  route.rtm_protocol = RTPROT_STATIC;
  route.rtm_scope = RT_SCOPE_HOST;
  route.rtm_type = RTN_LOCAL;
  RouteRequest(RTM_NEWROUTE, NLM_F_CREATE, route)
      .with(RTA_OIF, &kLoopbackIndex, sizeof kLoopbackIndex)
      .with(RTA_PREFSRC, &own, size)
      .send(netlink, "give the sandbox a route");
}

void redirect_to_gateway() {
  const std::string rules = fmt::format(
      "table inet agentuser {{\n"
      "  chain output {{\n"
      "    type nat hook output priority -100;\n"
      "    ip daddr 127.0.0.0/8 return\n"
      "    ip daddr {} return\n"
      "    ip6 daddr ::1 return\n"
      "    ip6 daddr {} return\n"
      "    meta l4proto 6 redirect to :{}\n"
      "  }}\n"
      "}}\n",
      kOwnV4, kOwnV6, kRedirectPort);
  const std::unique_ptr<nft_ctx, decltype(&nft_ctx_free)> nft(nft_ctx_new(NFT_CTX_DEFAULT),
                                                              nft_ctx_free);
  if (!nft) throw Error("cannot start nftables");
  nft_ctx_buffer_error(nft.get());
  if (nft_run_cmd_from_buffer(nft.get(), rules.c_str()) != 0) {
    throw Error("cannot redirect the sandbox's connections: " +
                    split(nft_ctx_get_error_buffer(nft.get()), '\n').front(),
                "check that the kernel has the nft_redir and nft_chain_nat modules");
  }
}

bool has_ipv6() {
  const auto disabled = read_file_if_present("/proc/sys/net/ipv6/conf/lo/disable_ipv6");
  return disabled && trim(*disabled) == "0";
}

}  // namespace

void set_up_sandbox_network() {
  const Fd netlink(
      check(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "open a routing socket"));
  raise_loopback(netlink.get());
  route_family_to_loopback(netlink.get(), AF_INET, kOwnV4);
  if (has_ipv6()) route_family_to_loopback(netlink.get(), AF_INET6, kOwnV6);
  // The gateway has no privilege and binds port 53 here. The setting is this namespace's alone.
  write_all(open_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", O_WRONLY).get(), "0");
  redirect_to_gateway();
}

}  // namespace agentuser::root::init
