#include "gateway/access.h"

#include <algorithm>

namespace agentuser::gateway {
namespace {

constexpr char kNotListed[] = "it is not on the allow list";
constexpr char kPublicHost[] = "internet mode";

bool matches_destination(const net::HostRule& rule, const Destination& to) {
  if (rule.matches(to.name)) return true;
  if (!to.address) return false;
  const auto embedded = to.address->embedded_v4();
  return rule.matches(*to.address) || (embedded && rule.matches(*embedded));
}

Verdict allowed_by(const net::HostRule& rule) { return {true, "rule " + rule.str()}; }
Verdict denied_by(const net::HostRule& rule) {
  return {false, "it is denied by the rule " + rule.str()};
}

}  // namespace

std::string Destination::host() const { return name.empty() && address ? address->str() : name; }

Access::Access(const GatewayConfig& config)
    : allowlist_(config.allowlist),
      ask_(config.ask),
      allow_(net::parse_rules(config.allow)),
      preset_hosts_(net::parse_rules(config.preset_hosts)),
      deny_(net::parse_rules(config.deny)) {
  if (config.local_allow) local_allow_ = net::parse_ranges(*config.local_allow);
}

Verdict Access::judge(const Destination& to, const net::IpRanges& attached) const {
  for (const net::HostRule& rule : deny_) {
    if (matches_destination(rule, to) && rule.denies_port(to.port)) return denied_by(rule);
  }
  if (to.address && net::is_local(*to.address, attached))
    return judge_local(*to.address, to, attached);
  if (to.is_provider) return {true, "the provider of a stored key"};
  if (!allowlist_) return {true, kPublicHost};
  for (const auto* rules : {&allow_, &preset_hosts_}) {
    for (const net::HostRule& rule : *rules) {
      if (matches_destination(rule, to) && rule.allows_port(to.port)) return allowed_by(rule);
    }
  }
  if (to.host().empty()) return {false, "it names no host"};
  return {false, kNotListed, net::rule_for(to.host(), to.port), ask_};
}

/// Only the owner's rule for the address itself opens a local address, whatever name leads to it.
Verdict Access::judge_local(const net::IpAddress& address, const Destination& to,
                            const net::IpRanges& attached) const {
  const std::string what = to.name.empty() || to.name == "localhost"
                               ? "it is a local address"
                               : "it resolves to the local address " + address.str();
  const net::HostRule needed = net::HostRule::parse(net::host_and_port(address.str(), to.port));
  if (local_allow_ && !net::any_contains(*local_allow_, needed.range().value().first())) {
    return {false, what + ", which the policy does not let an owner allow"};
  }
  for (const net::HostRule& rule : allow_) {
    if (rule.matches(address) && rule.allows_port(to.port) && rule.may_open_local(attached)) {
      return allowed_by(rule);
    }
  }
  return {false, what, needed.str()};
}

Verdict Access::judge_lookup(const std::string& name) const {
  for (const net::HostRule& rule : deny_) {
    if (rule.matches(name) && !rule.port()) return denied_by(rule);
  }
  if (!allowlist_) return {true, kPublicHost};
  for (const auto* rules : {&allow_, &preset_hosts_}) {
    for (const net::HostRule& rule : *rules) {
      if (rule.matches(name)) return allowed_by(rule);
    }
  }
  return {false, kNotListed, name, ask_};
}

bool Access::names_matter(const Destination& to, const net::IpRanges& attached) const {
  const auto denies_name = [&](const net::HostRule& rule) {
    return rule.is_name() && rule.denies_port(to.port);
  };
  return std::ranges::any_of(deny_, denies_name) ||
         !judge({.address = to.address, .port = to.port}, attached).allowed;
}

std::set<std::uint16_t> Access::localhost_ports() const {
  std::set<std::uint16_t> ports;
  for (const net::HostRule& rule : allow_) {
    if (!rule.is_localhost()) continue;
    ports.insert({rule.port().value_or(80), rule.port().value_or(443)});
  }
  return ports;
}

}  // namespace agentuser::gateway
