#include "planner/gateway_replies.h"

#include "lib/net/host_rule.h"

namespace agentuser::planner {
namespace {

std::optional<std::string> host_in(const std::string& text) {
  const auto address = net::IpAddress::parse(text);
  return address ? address->str() : net::canonical_host_name(text);
}

}  // namespace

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

std::vector<OpenConnections> read_connections(const Opaque& reply) {
  const std::vector<std::string> parts = words(reply.bytes);
  const auto number = [&](std::size_t at) {
    return parse_integer<std::uint64_t>(parts[at]).value_or(0);
  };
  std::vector<OpenConnections> open;
  for (std::size_t i = 0; i + 4 < parts.size(); i += 5) {
    const auto host = host_in(parts[i]);
    const auto port = parse_integer<std::uint16_t>(parts[i + 1]);
    if (host && port) open.push_back({*host, *port, number(i + 2), number(i + 3), number(i + 4)});
  }
  return open;
}

std::vector<Question> read_questions(const QuestionsRequest& request) {
  const std::vector<std::string> parts = words(request.waiting.bytes);
  std::vector<Question> questions;
  for (std::size_t i = 0; i + 2 < parts.size(); i += 3) {
    const auto id = parse_integer<std::uint64_t>(parts[i]);
    const auto host = host_in(parts[i + 1]);
    const auto port = parse_integer<std::uint16_t>(parts[i + 2]);
    // The rule is made here, so that a gateway cannot show one host and have another allowed.
    if (id && host && port) questions.push_back({*id, *host, *port, net::rule_for(*host, *port)});
  }
  return questions;
}

}  // namespace agentuser::planner
