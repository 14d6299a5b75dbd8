#include <gmock/gmock.h>

#include "gateway/address_book.h"
#include "gateway/bounds.h"
#include "gateway/dns/message.h"
#include "samples.h"

namespace agentuser {
namespace {

using namespace gateway;
using namespace gateway::dns;

using namespace std::string_literals;

const std::string kQueryHeader = "\x12\x34\1\0\0\1\0\0\0\0\0\0"s;
const std::string kQuestion = "\7ExAmple\3org\0\0\1\0\1"s;

TEST(DnsMessage, AnswersWithTheQuestionAsItWasAsked) {
  const DnsQuery query = parse_dns_query(kQueryHeader + kQuestion).value();
  EXPECT_EQ(query.name, "example.org");
  EXPECT_EQ(dns_reply(query, DnsCode::kNoError, {ip("2001:db8::1"), ip("198.51.100.1")}, 30),
            "\x12\x34\x81\x80\0\1\0\1\0\0\0\0"s + kQuestion +
                "\xc0\x0c\0\1\0\1\0\0\0\x1e\0\4\xc6\x33\x64\1"s);
}

TEST(DnsMessage, ADotInALabelCannotPassForAnAllowedName) {
  EXPECT_EQ(parse_dns_query(kQueryHeader + "\x0bs.a.example\3org\0\0\1\0\1"s).value().name, "");
}

TEST(DnsMessage, RefusesPointersRepliesAndEveryShortenedQuery) {
  EXPECT_FALSE(parse_dns_query(kQueryHeader + "\xc0\x0c\0\1\0\1"s));
  const std::string message = kQueryHeader + kQuestion;
  EXPECT_FALSE(parse_dns_query(dns_reply(parse_dns_query(message).value(), DnsCode::kNoError)));
  for (std::size_t size = 0; size < message.size(); ++size) {
    EXPECT_FALSE(parse_dns_query(message.substr(0, size))) << size;
  }
}

TEST(DnsMessage, EveryReplyFitsADatagram) {
  const std::vector<IpAddress> many(64, ip("198.51.100.1"));
  Dice dice;
  for (int round = 0; round < 2000; ++round) {
    const auto query = parse_dns_query(dice.damaged(kQueryHeader + kQuestion));
    if (!query) continue;
    ASSERT_LE(dns_reply(*query, DnsCode::kNoError, many).size(), kDnsDatagramLimit);
    const std::string whole = dns_reply(*query, DnsCode::kNoError, many, 0, kDnsStreamLimit);
    ASSERT_LE(relayed_dns_reply(*query, whole, kDnsDatagramLimit).size(), kDnsDatagramLimit);
    ASSERT_EQ(relayed_dns_reply(*query, "??" + whole.substr(2), kDnsStreamLimit), whole);
  }
}

TEST(AddressBook, KeepsAnswersOverARestartUntilTheyLapse) {
  const Fd file = memory_file("");
  const AddressBook::Time start;
  {
    AddressBook book(duplicate(file.get()), start);
    book.remember("a.example", ip("198.51.100.1"), start);
    book.remember("b.example", ip("198.51.100.1"), start);
    book.remember("a.example", ip("2001:db8::1"), start);
  }
  AddressBook book(duplicate(file.get()), start);
  EXPECT_THAT(book.names_of(ip("198.51.100.1"), start),
              testing::ElementsAre("b.example", "a.example"));
  EXPECT_THAT(book.addresses_of("a.example", start),
              testing::ElementsAre(ip("2001:db8::1"), ip("198.51.100.1")));

  book.remember("a.example", ip("198.51.100.1"), start + kAddressLifetime);
  EXPECT_THAT(book.names_of(ip("198.51.100.1"), start + 2 * kAddressLifetime),
              testing::ElementsAre("a.example"));
}

}  // namespace
}  // namespace agentuser
