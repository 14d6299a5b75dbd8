#include "gateway/dns/message.h"

#include "gateway/byte_reader.h"
#include "lib/base/text.h"
#include "lib/net/host_rule.h"

namespace agentuser::gateway::dns {
namespace {

constexpr std::size_t kDnsHeaderSize = 12;
constexpr std::size_t kMaxDnsLabel = 63;
constexpr std::size_t kMaxDnsName = 255;
constexpr std::size_t kInternetClass = 1;
constexpr std::size_t kReplyAndOpcodeBits = 0xf800;
/// A reply, with recursion desired and available.
constexpr std::size_t kReplyFlags = 0x8180;
constexpr std::size_t kTruncatedFlag = 0x0200;
constexpr std::size_t kPointerToQuestion = 0xc000 | kDnsHeaderSize;

void append_16(std::string& out, std::size_t value) {
  out += static_cast<char>(value >> 8U);
  out += static_cast<char>(value);
}

std::string reply_start(const DnsQuery& query, std::size_t flags, std::size_t answers) {
  std::string out;
  append_16(out, query.id);
  append_16(out, kReplyFlags | flags);
  append_16(out, 1);
  append_16(out, answers);
  out.append(4, '\0');
  return out + query.question;
}

}  // namespace

std::optional<DnsQuery> parse_dns_query(std::string_view message) {
  ByteReader reader(message);
  DnsQuery query;
  query.id = static_cast<std::uint16_t>(reader.number(2));
  if ((reader.number(2) & kReplyAndOpcodeBits) != 0 || reader.number(2) != 1) return std::nullopt;
  reader.bytes(6);

  std::string name;
  bool dot_in_label = false;
  while (const std::size_t length = reader.number(1)) {
    // This refuses a compression pointer too, which has nothing to point at in a first question.
    if (length > kMaxDnsLabel || name.size() + length + 2 > kMaxDnsName) return std::nullopt;
    const std::string_view label = reader.bytes(length);
    dot_in_label = dot_in_label || label.find('.') != std::string_view::npos;
    name.append(label).append(".");
  }
  query.type = static_cast<DnsType>(reader.number(2));
  if (reader.number(2) != kInternetClass || reader.failed()) return std::nullopt;

  if (!dot_in_label) query.name = net::canonical_host_name(name).value_or("");
  query.question = message.substr(kDnsHeaderSize, message.size() - reader.left() - kDnsHeaderSize);
  return query;
}

std::string dns_reply(const DnsQuery& query, DnsCode code,
                      const std::vector<net::IpAddress>& addresses, std::uint32_t ttl,
                      std::size_t limit) {
  std::string answers;
  std::size_t count = 0;
  for (const net::IpAddress& address : addresses) {
    if (query.type != (address.is_v4() ? DnsType::kA : DnsType::kAaaa)) continue;
    std::string record;
    append_16(record, kPointerToQuestion);
    append_16(record, static_cast<std::size_t>(query.type));
    append_16(record, kInternetClass);
    append_16(record, ttl >> 16U);
    append_16(record, ttl);
    append_16(record, address.bits() / 8);
    record.append(reinterpret_cast<const char*>(address.bytes().data()), address.bits() / 8);
    if (kDnsHeaderSize + query.question.size() + answers.size() + record.size() > limit) break;
    answers += record;
    ++count;
  }
  return reply_start(query, static_cast<std::size_t>(code), count) + answers;
}

std::string relayed_dns_reply(const DnsQuery& query, std::string reply, std::size_t limit) {
  const std::size_t size = query.question.size();
  if (reply.size() < kDnsHeaderSize + size ||
      to_lower(reply.substr(kDnsHeaderSize, size)) != to_lower(query.question)) {
    return dns_reply(query, DnsCode::kServerFailure);
  }
  if (reply.size() > limit) return reply_start(query, kTruncatedFlag, 0);
  std::string id;
  append_16(id, query.id);
  return reply.replace(0, id.size(), id).replace(kDnsHeaderSize, size, query.question);
}

std::string framed_dns_message(std::string_view message) {
  std::string framed;
  append_16(framed, message.size());
  return framed.append(message);
}

}  // namespace agentuser::gateway::dns
