#include "planner/gateway_replies.h"

#include "lib/net/host_rule.h"

namespace agentuser::planner {

std::vector<PublishedPort> read_ports(const Opaque& reply) {
  const std::vector<std::string> numbers = words(reply.bytes);
  std::vector<PublishedPort> ports;
  for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) {
    const auto inside = parse_integer<std::uint16_t>(numbers[i]);
    const auto outside = parse_integer<std::uint16_t>(numbers[i + 1]);
    if (inside && outside) ports.push_back({*inside, *outside});
  }
  return ports;
}

std::vector<Question> read_questions(const QuestionsRequest& request) {
  const std::vector<std::string> parts = words(request.waiting.bytes);
  std::vector<Question> questions;
  for (std::size_t i = 0; i + 2 < parts.size(); i += 3) {
    const auto id = parse_integer<std::uint64_t>(parts[i]);
    const auto address = net::IpAddress::parse(parts[i + 1]);
    const auto host = address ? address->str() : net::canonical_host_name(parts[i + 1]);
    const auto port = parse_integer<std::uint16_t>(parts[i + 2]);
    // The rule is made here, so that a gateway cannot show one host and have another allowed.
    if (id && host && port) questions.push_back({*id, *host, *port, net::rule_for(*host, *port)});
  }
  return questions;
}

}  // namespace agentuser::planner
