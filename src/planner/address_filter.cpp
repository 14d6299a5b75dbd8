#include "planner/address_filter.h"

#include <algorithm>

#include "lib/net/host_rule.h"
#include "lib/net/workstation.h"

namespace agentuser::planner {
namespace {

void append_ranges(net::IpRanges& ranges, const net::IpRanges& more) {
  ranges.insert(ranges.end(), more.begin(), more.end());
}

net::IpRanges allowed_ranges(const std::vector<std::string>& allow,
                             const std::optional<std::vector<std::string>>& local_allow) {
  net::IpRanges allowed;
  const net::IpRanges attached = net::attached_ranges();
  for (const net::HostRule& rule : net::parse_rules(allow)) {
    if (rule.may_open_local(attached)) allowed.push_back(*rule.range());
  }
  return local_allow
             ? net::subtract(allowed, net::subtract(allowed, net::parse_ranges(*local_allow)))
             : allowed;
}

/// With the NAT64 and 6to4 form of each IPv4 range.
net::IpRanges in_every_form(const net::IpRanges& ranges) {
  net::IpRanges forms = ranges;
  for (const net::IpRange& range : ranges) {
    if (!range.first().is_v4()) continue;
    const auto& v4 = range.first().bytes();
    std::array<std::uint8_t, 16> nat64{0x00, 0x64, 0xff, 0x9b};
    std::array<std::uint8_t, 16> six_to_four{0x20, 0x02};
    std::copy_n(v4.begin(), 4, &nat64[12]);
    std::copy_n(v4.begin(), 4, &six_to_four[2]);
    forms.emplace_back(net::IpAddress::from_v6(nat64.data()), 96 + range.prefix());
    forms.emplace_back(net::IpAddress::from_v6(six_to_four.data()), 16 + range.prefix());
  }
  return forms;
}

/// Local addresses, less the resolvers, the allowed ones and those that are `needed`.
net::IpRanges closed_local_ranges(net::IpRanges allowed, const net::IpRanges& needed) {
  append_ranges(allowed, needed);
  append_ranges(allowed, net::resolver_addresses());
  net::IpRanges local = net::fixed_local_ranges();
  append_ranges(local, net::attached_ranges());
  return net::subtract(in_every_form(local), allowed);
}

std::vector<std::string> as_texts(const net::IpRanges& ranges) {
  std::vector<std::string> texts;
  for (const net::IpRange& range : net::subtract(ranges, {})) texts.push_back(range.str());
  return texts;
}

}  // namespace

std::vector<std::string> gateway_denied_ranges(const GatewayConfig& config) {
  // Published ports are on loopback.
  net::IpRanges needed = net::parse_ranges({"127.0.0.1", "::1"});
  if (config.upstream_proxy) {
    append_ranges(
        needed, net::addresses_of_host(net::parse_server_url(*config.upstream_proxy, "http").host));
  }
  return as_texts(closed_local_ranges(allowed_ranges(config.allow, config.local_allow), needed));
}

std::vector<std::string> host_mode_denied_ranges(
    const std::vector<std::string>& allow, const std::vector<std::string>& deny,
    const std::optional<std::vector<std::string>>& local_allow) {
  net::IpRanges denied = closed_local_ranges(allowed_ranges(allow, local_allow),
                                             net::parse_ranges({"127.0.0.0/8", "::1"}));
  for (const net::HostRule& rule : net::parse_rules(deny)) {
    if (rule.range()) append_ranges(denied, in_every_form({*rule.range()}));
    if (rule.is_localhost()) append_ranges(denied, net::parse_ranges({"::1"}));
  }
  return as_texts(denied);
}

}  // namespace agentuser::planner
