// Every verdict of the gateway is made here.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "network/address.h"
#include "network/gateway_config.h"
#include "network/host_rule.h"

namespace agentuser {

struct Destination {
  /// Canonical. Empty for a bare address.
  std::string name;
  /// Absent before the name is looked up, and when only the upstream proxy can do that.
  std::optional<IpAddress> address;
  /// Zero for a lookup.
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
  [[nodiscard]] Verdict judge(const Destination& to, const IpRanges& attached) const;
  /// Whether a query for the name may go upstream.
  [[nodiscard]] Verdict judge_lookup(const std::string& name) const;
  /// Whether another name on the same address and port could get another verdict. If so, a
  /// connection whose names cannot be read is refused.
  [[nodiscard]] bool names_matter(const Destination& to, const IpRanges& attached) const;
  /// The ports of the workstation's loopback that are allowed.
  [[nodiscard]] std::set<std::uint16_t> localhost_ports() const;

 private:
  [[nodiscard]] Verdict judge_local(const IpAddress& address, const Destination& to,
                                    const IpRanges& attached) const;

  bool allowlist_;
  bool ask_;
  std::vector<HostRule> allow_;
  std::vector<HostRule> preset_hosts_;
  std::vector<HostRule> deny_;
  std::optional<IpRanges> local_allow_;
};

}  // namespace agentuser
