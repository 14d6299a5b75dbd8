#include "network/address_filter.h"

#include "network/host_rule.h"
#include "network/workstation.h"

namespace agentuser {
namespace {

void append_ranges(IpRanges& ranges, const IpRanges& more) {
  ranges.insert(ranges.end(), more.begin(), more.end());
}

/// Local addresses, less the resolvers, `needed` and those that the rules allow.
IpRanges closed_local_ranges(const std::vector<std::string>& allow, IpRanges needed) {
  append_ranges(needed, resolver_addresses());
  for (const HostRule& rule : parse_rules(allow)) {
    if (rule.range() && !rule.is_broad()) needed.push_back(*rule.range());
  }
  IpRanges local = fixed_local_ranges();
  append_ranges(local, attached_ranges());
  return subtract(local, needed);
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
  return as_property(closed_local_ranges(config.allow, needed));
}

AddressRanges host_mode_denied_ranges(const std::vector<std::string>& allow,
                                      const std::vector<std::string>& deny) {
  IpRanges denied = closed_local_ranges(allow, parse_ranges({"127.0.0.0/8", "::1"}));
  for (const HostRule& rule : parse_rules(deny)) {
    if (rule.range()) denied.push_back(*rule.range());
    if (rule.is_localhost()) append_ranges(denied, parse_ranges({"::1"}));
  }
  return as_property(denied);
}

}  // namespace agentuser
