#include "network/address_filter.h"

#include <algorithm>

#include "network/host_rule.h"
#include "network/workstation.h"

namespace agentuser {
namespace {

void append_ranges(IpRanges& ranges, const IpRanges& more) {
  ranges.insert(ranges.end(), more.begin(), more.end());
}

IpRanges allowed_ranges(const std::vector<std::string>& allow,
                        const std::optional<std::vector<std::string>>& local_allow) {
  IpRanges allowed;
  const IpRanges attached = attached_ranges();
  for (const HostRule& rule : parse_rules(allow)) {
    if (rule.may_open_local(attached)) allowed.push_back(*rule.range());
  }
  return local_allow ? subtract(allowed, subtract(allowed, parse_ranges(*local_allow))) : allowed;
}

/// With the NAT64 and 6to4 form of each IPv4 range.
IpRanges in_every_form(const IpRanges& ranges) {
  IpRanges forms = ranges;
  for (const IpRange& range : ranges) {
    if (!range.first().is_v4()) continue;
    const auto& v4 = range.first().bytes();
    std::array<std::uint8_t, 16> nat64{0x00, 0x64, 0xff, 0x9b};
    std::array<std::uint8_t, 16> six_to_four{0x20, 0x02};
    std::copy_n(v4.begin(), 4, &nat64[12]);
    std::copy_n(v4.begin(), 4, &six_to_four[2]);
    forms.emplace_back(IpAddress::from_v6(nat64.data()), 96 + range.prefix());
    forms.emplace_back(IpAddress::from_v6(six_to_four.data()), 16 + range.prefix());
  }
  return forms;
}

/// Local addresses, less the resolvers, the allowed ones and those that are `needed`.
IpRanges closed_local_ranges(IpRanges allowed, const IpRanges& needed) {
  append_ranges(allowed, needed);
  append_ranges(allowed, resolver_addresses());
  IpRanges local = fixed_local_ranges();
  append_ranges(local, attached_ranges());
  return subtract(in_every_form(local), allowed);
}

AddressRanges as_property(const IpRanges& ranges) {
  AddressRanges property;
  for (const IpRange& range : subtract(ranges, {})) property.ranges.push_back(range.str());
  return property;
}

}  // namespace

AddressRanges gateway_denied_ranges(const GatewayConfig& config) {
  // Published ports are on loopback.
  IpRanges needed = parse_ranges({"127.0.0.1", "::1"});
  if (config.upstream_proxy) {
    append_ranges(needed, addresses_of_host(parse_server_url(*config.upstream_proxy, "http").host));
  }
  return as_property(closed_local_ranges(allowed_ranges(config.allow, config.local_allow), needed));
}

AddressRanges host_mode_denied_ranges(const std::vector<std::string>& allow,
                                      const std::vector<std::string>& deny,
                                      const std::optional<std::vector<std::string>>& local_allow) {
  IpRanges denied =
      closed_local_ranges(allowed_ranges(allow, local_allow), parse_ranges({"127.0.0.0/8", "::1"}));
  for (const HostRule& rule : parse_rules(deny)) {
    if (rule.range()) append_ranges(denied, in_every_form({*rule.range()}));
    if (rule.is_localhost()) append_ranges(denied, parse_ranges({"::1"}));
  }
  return as_property(denied);
}

}  // namespace agentuser
