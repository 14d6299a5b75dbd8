// The values of values.h that name hosts and ports.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/base/text.h"
#include "lib/settings/quantities.h"
#include "lib/settings/values.h"

namespace agentuser::settings {
namespace {

std::uint16_t port_in(std::string_view text) {
  const auto port = parse_integer<std::uint16_t>(trim(text));
  if (!port || *port == 0)
    throw invalid_input(quote_input(text) + " is not a port from 1 to 65535");
  return *port;
}

}  // namespace

Json read_host_rule(const Json& value, const PathContext& /*paths*/) {
  return net::HostRule::parse(text_of(value)).str();
}

Json read_address_range(const Json& value, const PathContext& /*paths*/) {
  const std::string text = text_of(value);
  const auto range = net::IpRange::parse(to_lower(text) == "localhost" ? "127.0.0.1" : text);
  if (!range) {
    throw invalid_input(quote_input(text) + " is not an address or a range",
                        R"(write it like "10.1.0.0/16" or "localhost", without a port)");
  }
  return range->str();
}

Json read_port(const Json& value, const PathContext& /*paths*/) { return port_in(text_of(value)); }

Json read_port_range(const Json& value, const PathContext& /*paths*/) {
  if (to_lower(text_of(value)) == "any") return "any";
  const auto [first, last] = range_of(value);
  if (first < 1024 || last > 65535) {
    throw invalid_input(fmt::format("{}-{} is not within 1024-65535", first, last),
                        R"(write it like "20000-20999")");
  }
  return fmt::format("{}-{}", first, last);
}

PortMapping port_mapping_of(const Json& value) {
  const std::string text = text_of(value);
  const auto ports = split(text, ':');
  if (ports.size() > 2 || text.find_first_not_of("0123456789: ") != std::string::npos) {
    throw invalid_input(quote_input(text) + " is not a port or a pair of ports",
                        R"(write "auto", "none", or a list like [3000, "8081:8080"])");
  }
  return {.outside = port_in(ports.front()), .inside = port_in(ports.back())};
}

Json read_port_mapping(const Json& value, const PathContext& /*paths*/) {
  constexpr std::uint16_t kFirstUnprivilegedPort = 1024;
  const PortMapping port = port_mapping_of(value);
  if (port.outside < kFirstUnprivilegedPort) {
    throw invalid_input(fmt::format("the workstation's port {} is below 1024", port.outside),
                        fmt::format("publish it on a higher one, as in \"{}:{}\"",
                                    8000 + port.outside, port.inside));
  }
  if (port.outside == port.inside) return port.outside;
  return fmt::format("{}:{}", port.outside, port.inside);
}

Json read_proxy(const Json& value, const PathContext& /*paths*/) {
  constexpr std::string_view kScheme = "http://";
  const std::string example = R"(write it like "http://proxy.example.org:3128")";
  std::string text = to_lower(text_of(value));
  if (text == "none") return text;
  // This one is not quoted in the message, which goes to the journal and to owners.
  if (text.find('@') != std::string::npos) {
    throw invalid_input("a proxy that needs a password is not supported", example);
  }
  if (text.starts_with(kScheme)) text.erase(0, kScheme.size());
  if (text.ends_with('/')) text.pop_back();
  const auto authority = net::split_authority(text);
  if (!authority || !authority->port || text.find('/') != std::string::npos ||
      (!net::canonical_host_name(authority->host) && !net::IpAddress::parse(authority->host))) {
    throw invalid_input(quote_input(text_of(value)) + " is not an http:// host and port", example);
  }
  return std::string(kScheme) + net::host_and_port(authority->host, port_in(*authority->port));
}

bool is_denied_whole(const std::vector<net::HostRule>& denials, const std::string& rule) {
  const net::HostRule narrow = net::HostRule::parse(rule);
  const std::string name = rule.substr(0, rule.find(':'));
  return std::ranges::any_of(denials, [&](const net::HostRule& wide) {
    if (wide.port() && wide.port() != narrow.port()) return false;
    if (wide.range() && narrow.range()) return wide.range()->contains(*narrow.range());
    return wide.is_name() && narrow.is_name() && wide.matches(name);
  });
}

}  // namespace agentuser::settings
