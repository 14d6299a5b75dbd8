// Parses the sandbox's DNS queries and builds the replies.
#pragma once

#include <cstddef>

#include "gateway/dns_codes.h"
#include "lib/net/address.h"

namespace agentuser::gateway::dns {

inline constexpr std::size_t kDnsDatagramLimit = 512;
inline constexpr std::size_t kDnsStreamLimit = 65535;

struct DnsQuery {
  std::uint16_t id = 0;
  DnsType type = DnsType::kA;
  /// The canonical name. It is empty if the name asked for is not a valid host name.
  std::string name;
  /// The question as it was sent, since clients check that its letter case comes back.
  std::string question;
};

/// Empty unless this is a standard query with one question, of the Internet class.
std::optional<DnsQuery> parse_dns_query(std::string_view message);

/// Holds as many of the addresses of the query's family as fit in `limit` bytes.
std::string dns_reply(const DnsQuery& query, DnsCode code,
                      const std::vector<net::IpAddress>& addresses = {}, std::uint32_t ttl = 0,
                      std::size_t limit = kDnsDatagramLimit);

/// Turns a server's reply to the same question into the reply to `query`. One that is longer than
/// `limit` tells the client to ask again over TCP.
std::string relayed_dns_reply(const DnsQuery& query, std::string reply, std::size_t limit);

/// Returns the message with the length prefix that DNS uses over TCP.
std::string framed_dns_message(std::string_view message);

}  // namespace agentuser::gateway::dns
