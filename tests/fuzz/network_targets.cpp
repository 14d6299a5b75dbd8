#include <algorithm>

#include "lib/base/error.h"
#include "gateway/dns_message.h"
#include "gateway/inspector.h"
#include "gateway/key_request.h"
#include "gateway/tls_hello.h"
#include "lib/net/host_rule.h"
#include "targets.h"

namespace agentuser::fuzz {
namespace {

bool is_canonical_or_empty(const std::string& name) {
  return name.empty() || canonical_host_name(name) == name;
}

void check_key_request(const RequestHead& head) {
  const GatewayKey key{1001, "https://api.example.org", "x-api-key", "", "the-key"};
  const auto sent = with_key(head, key);
  if (!sent) return;
  const auto received = RequestParser().read_head(sent->str());
  if (!received) return;  // The provider refuses it.
  require(received->hosts() == std::vector<std::string>{"api.example.org"},
          "a request with a key names the provider alone");
}

void inspect_in_pieces(std::string_view input, std::size_t piece, Inspector inspector) {
  std::string passed;
  for (std::size_t at = 0; at < input.size() && !inspector.done(); at += piece) {
    inspector.feed(input.substr(at, piece));
    while (const auto finding = inspector.next()) {
      passed += finding->bytes;
      require(std::ranges::all_of(finding->hosts, is_canonical_or_empty), "hosts are canonical");
      if (finding->head) check_key_request(*finding->head);
    }
  }
  require(input.starts_with(passed), "what passes is what was sent");
}

}  // namespace

void dns(std::string_view input) {
  const auto query = parse_dns_query(input);
  if (!query) return;
  require(is_canonical_or_empty(query->name), "the name is canonical");
  const std::vector<IpAddress> many(40, IpAddress::parse("2001:db8::1").value());
  require(dns_reply(*query, DnsCode::kNoError, many).size() <= kDnsDatagramLimit,
          "a reply fits a datagram");
  require(
      relayed_dns_reply(*query, std::string(input), kDnsDatagramLimit).size() <= kDnsDatagramLimit,
      "a relayed reply fits a datagram");
}

void tls(std::string_view input) {
  const TlsHello hello = parse_tls_hello(input);
  if (hello.status == TlsHello::Status::kComplete) {
    require(parse_tls_hello(std::string(input) + "more").server_name == hello.server_name,
            "later bytes do not change the name");
  }
  inspect_in_pieces(input, 61, Inspector(Inspector::Expect::kWeb));
}

void http(std::string_view input) {
  inspect_in_pieces(input, input.size(), Inspector(Inspector::Expect::kWeb, true));
  inspect_in_pieces(input, 7, Inspector(Inspector::Expect::kAnything));
}

void rule(std::string_view input) {
  std::optional<HostRule> parsed;
  try {
    parsed = HostRule::parse(input);
  } catch (const Error&) {
    return;
  }
  require(HostRule::parse(parsed->str()) == *parsed, "the canonical text is the same rule");
  require(!(parsed->is_local() && parsed->is_broad()), "a rule is not both local and broad");
}

}  // namespace agentuser::fuzz
