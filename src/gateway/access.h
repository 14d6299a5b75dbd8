// Decides whether the rules allow a destination. Every verdict of the gateway is made here.
#pragma once

#include <set>

#include "lib/net/host_rule.h"
#include "lib/protocol/gateway.h"

namespace agentuser::gateway {

struct Destination {
  /// The canonical host name. It is empty if the client connects to a bare address.
  std::string name;
  /// Absent before the name is looked up, and when only the upstream proxy can do that.
  std::optional<net::IpAddress> address;
  /// The port is zero when only a DNS lookup is being judged.
  std::uint16_t port = 0;
  /// The provider of a stored key, which needs no `allow` rule unless it is local.
  bool is_provider = false;

  /// The name, or else the address.
  [[nodiscard]] std::string host() const;
};

struct Verdict {
  bool allowed = false;
  std::string reason;
  /// An `allow` rule that would lift this denial, if there is one.
  std::string rule;
  /// In `ask` mode, whether the owner's answer could lift it.
  bool askable = false;
};

class Access {
 public:
  explicit Access(const GatewayConfig& config);

  [[nodiscard]] bool asks() const { return ask_; }
  /// `attached` is the workstation's own addresses and subnets.
  [[nodiscard]] Verdict judge(const Destination& to, const net::IpRanges& attached) const;
  /// Whether a query for the name may go upstream.
  [[nodiscard]] Verdict judge_lookup(const std::string& name) const;
  /// Whether another name on the same address and port could get another verdict. If so, a
  /// connection whose names cannot be read is refused.
  [[nodiscard]] bool names_matter(const Destination& to, const net::IpRanges& attached) const;
  /// The ports of the workstation's loopback that are allowed.
  [[nodiscard]] std::set<std::uint16_t> localhost_ports() const;

 private:
  [[nodiscard]] Verdict judge_local(const net::IpAddress& address, const Destination& to,
                                    const net::IpRanges& attached) const;

  bool allowlist_;
  bool ask_;
  std::vector<net::HostRule> allow_;
  std::vector<net::HostRule> preset_hosts_;
  std::vector<net::HostRule> deny_;
  std::optional<net::IpRanges> local_allow_;
};

}  // namespace agentuser::gateway
