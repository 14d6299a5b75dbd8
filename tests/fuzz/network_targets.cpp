#include <algorithm>

#include "gateway/dns/message.h"
#include "gateway/keys/request.h"
#include "gateway/tcp/host_extractor.h"
#include "gateway/tcp/tls_hello.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/net/host_rule.h"
#include "targets.h"

namespace agentuser::fuzz {
namespace {

using namespace gateway;
using namespace gateway::dns;
using namespace gateway::tcp;
using namespace net;

bool is_canonical_or_empty(const std::string& name) {
  return name.empty() || canonical_host_name(name) == name;
}

void check_key_requests(std::string_view input) {
  const GatewayKey key{1001, "https://api.example.org", "x-api-key", "", "the-key"};
  const std::string sent = gateway::keys::KeyAdder([&] { return key; }, false).pass(input);
  if (input.find(key.secret) != input.npos) return;
  // This reads the requests as the provider would.
  std::string_view rest = sent;
  while (const auto length = head_length(rest)) {
    RequestParser parser;
    const auto head = parser.read_head(rest.substr(0, *length));
    if (!head) return;  // The provider refuses it.
    require(head->values(key.header) != std::vector{key.secret} ||
                head->hosts() == std::vector<std::string>{"api.example.org"},
            "a request with a key names the provider alone");
    rest.remove_prefix(*length);
    const std::size_t body = parser.skip_body(rest).value_or(rest.size());
    require(rest.substr(0, body).find(key.secret) == rest.npos, "the key is in no body");
    rest.remove_prefix(body);
  }
}

void extract_in_pieces(std::string_view input, std::size_t piece, HostExtractor extractor) {
  std::string passed;
  for (std::size_t at = 0; at < input.size() && !extractor.done(); at += piece) {
    extractor.feed(input.substr(at, piece));
    while (const auto chunk = extractor.next()) {
      passed += chunk->bytes;
      require(std::ranges::all_of(chunk->hosts, is_canonical_or_empty), "hosts are canonical");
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
  extract_in_pieces(input, 61, HostExtractor(HostExtractor::Expect::kWeb));
}

void usage(std::string_view input) {
  const auto count_in_pieces = [&](std::size_t piece) {
    gateway::keys::Tokens sum;
    gateway::keys::TokenCounter counter([&](gateway::keys::Tokens more) {
      sum = {sum.input + more.input, sum.output + more.output};
    });
    counter.note_connected();
    for (int request = 0; request < 2; ++request) counter.expect("POST", true);
    counter.add_request_bytes(40);
    for (std::size_t at = 0; at < input.size(); at += piece) counter.read(input.substr(at, piece));
    counter.finish();
    require(counter.unanswered() == 0, "every request is settled");
    require(sum.input + sum.output < 20'000'000'000, "no count overflows");
  };
  count_in_pieces(input.size());
  count_in_pieces(7);
}

void http(std::string_view input) {
  check_key_requests(input);
  extract_in_pieces(input, input.size(), HostExtractor(HostExtractor::Expect::kWeb, true));
  extract_in_pieces(input, 7, HostExtractor(HostExtractor::Expect::kAnything));
}

/// As a provider's address, and as a host rule.
void rule(std::string_view input) {
  if (const auto url = parse_base_url(input)) {
    require(url->origin.find('@') == std::string::npos && is_printable(url->origin + url->path),
            "an address is plain, and names no user");
    require(parse_base_url(url->origin + url->path).value_or(BaseUrl()).origin == url->origin,
            "an address keeps its origin");
  }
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
