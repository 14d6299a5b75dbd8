#include "gateway/tcp/host_extractor.h"

#include <gmock/gmock.h>
#include <openssl/ssl.h>

#include "gateway/bounds.h"
#include "samples.h"

namespace agentuser {
namespace {

using namespace gateway;
using namespace gateway::tcp;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Expect = HostExtractor::Expect;

struct Extraction {
  std::string bytes;
  std::vector<std::string> hosts;
  std::string problem;
  /// What came out before the first host did.
  std::string unjudged;
};

/// Feeds the stream in random pieces of up to `piece` bytes.
Extraction extract(const std::string& stream, Expect expect = Expect::kWeb, std::size_t piece = 7) {
  static Dice dice;
  HostExtractor extractor(expect);
  Extraction result;
  for (std::size_t at = 0; at < stream.size();) {
    const std::size_t size = 1 + dice.below(piece);
    extractor.feed(stream.substr(at, size));
    at += size;
    while (const auto chunk = extractor.next()) {
      result.bytes += chunk->bytes;
      result.hosts.insert(result.hosts.end(), chunk->hosts.begin(), chunk->hosts.end());
      result.problem += chunk->problem;
      if (result.hosts.empty()) result.unjudged = result.bytes;
    }
  }
  return result;
}

/// From OpenSSL, as one record.
std::string client_hello(std::string name) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free);
  const std::unique_ptr<SSL, decltype(&SSL_free)> ssl(SSL_new(context.get()), SSL_free);
  BIO* out = BIO_new(BIO_s_mem());
  SSL_set_bio(ssl.get(), BIO_new(BIO_s_mem()), out);
  if (!name.empty()) SSL_set_tlsext_host_name(ssl.get(), name.data());
  SSL_connect(ssl.get());
  std::string hello(BIO_ctrl_pending(out), '\0');
  BIO_read(out, hello.data(), static_cast<int>(hello.size()));
  return hello;
}

std::string get(const std::string& host, const std::string& target = "/") {
  return "GET " + target + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n";
}

TEST(HostExtractor, FindsTheServerNameHoweverTheHelloIsCut) {
  const std::string hello = client_hello("Example.org");
  for (std::size_t record = 1; record < 128; record += 9) {
    std::string stream;
    for (std::size_t at = 5; at < hello.size(); at += record) {
      const std::string part = hello.substr(at, record);
      stream += hello.substr(0, 3) + '\0' + static_cast<char>(part.size()) + part;
    }
    const Extraction result = extract(stream);
    EXPECT_THAT(result.hosts, ElementsAre("example.org"));
    EXPECT_EQ(result.bytes, stream);
    EXPECT_LE(result.unjudged.size(), 1U);
  }
}

TEST(HostExtractor, AHelloWithoutANameIsTheBareAddressOnWebPortsOnly) {
  EXPECT_THAT(extract(client_hello("")).hosts, ElementsAre(""));
  EXPECT_THAT(extract(client_hello(""), Expect::kAnything).hosts, IsEmpty());
}

TEST(HostExtractor, FindsTheHostOfEveryRequestAndNoneInBodies) {
  const std::string decoy = get("body.example");
  ASSERT_EQ(decoy.size(), 0x26U);
  const std::string stream =
      get("A.example:80") + "POST / HTTP/1.1\r\nhost: b.example\r\nContent-Length: 38\r\n\r\n" +
      decoy + "\r\nPUT / HTTP/1.1\r\nHost: c.example\r\nTransfer-Encoding: chunked\r\n\r\n26\r\n" +
      decoy + "\r\n1;x=y\r\nz\r\n0\r\nSum: 1\r\n\r\n" + get("d.example", "http://e.example/x") +
      "POST / HTTP/1.1\r\nHost: f.example\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n" +
      get("[2001:db8::1]:80") + "GET / HTTP/1.0\r\n\r\n";
  for (std::size_t piece = 1; piece < 400; ++piece) {
    const Extraction result = extract(stream, Expect::kWeb, piece);
    ASSERT_EQ(result.problem, "") << piece;
    ASSERT_THAT(result.hosts, ElementsAre("a.example", "b.example", "c.example", "d.example",
                                          "e.example", "f.example", "", ""));
    ASSERT_EQ(result.bytes, stream);
    ASSERT_THAT(result.unjudged, testing::Not(HasSubstr("\n")));
  }
}

TEST(HostExtractor, AnUpgradeLetsFramesPassButNotAnotherRequest) {
  const std::string upgrade = "GET / HTTP/1.1\r\nHost: a.example\r\nUpgrade: websocket\r\n\r\n";
  const Extraction frames = extract(upgrade + "\x81\x85 frames");
  EXPECT_EQ(frames.problem, "");
  EXPECT_EQ(frames.bytes, upgrade + "\x81\x85 frames");
  EXPECT_THAT(extract(upgrade + get("b.example")).hosts, ElementsAre("a.example", "b.example"));
  EXPECT_NE(extract(upgrade + "PRI * HTTP/2.0\r\n\r\n").problem, "");
}

TEST(HostExtractor, AnAmbiguousRequestIsAProblemOnAnyPort) {
  const std::string post = "POST / HTTP/1.1\r\nHost: a.example\r\n";
  for (const std::string& stream : std::vector<std::string>{
           post + "Host: b.example\r\n\r\n",
           post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
           post + "Transfer-Encoding: gzip\r\n\r\n",
           post + "X: " + std::string(kMaxHeadBytes, 'x') + "\r\n\r\n",
           "GET / HTTP/1.1\nHost: b.example\n\n",
           "GET  / HTTP/1.1 \r\nHost: b.example\r\n\r\n",
           "GET http://b.example/\r\n\r\n",
           get("a.example", "http://a.example:80@b.example/"),
           get("a.example b.example"),
           get("a.example") + " " + get("b.example"),
           std::string(2 * kMaxHeadBytes, '\n') + get("b.example"),
           "\x15\3\3" + client_hello("b.example"),
       }) {
    EXPECT_NE(extract(stream, Expect::kAnything, 4096).problem, "") << stream.substr(0, 80);
  }
}

TEST(HostExtractor, OtherProtocolsPassAtOnceButNotOnWebPorts) {
  for (const char* stream : {"PING", "EHLO a.example\r\n", "*1\r\n$4\r\nPING\r\n", "GET key\r\n",
                             "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\1\2\3"}) {
    const Extraction result = extract(stream, Expect::kAnything);
    EXPECT_EQ(result.bytes, stream);
    EXPECT_EQ(result.problem, "");
    EXPECT_NE(extract(std::string(stream) + "\r\n").problem, "") << stream;
  }
  EXPECT_EQ(extract("SSH-2.0-OpenSSH_9.2p1 Debian\r\n").problem, "");
}

TEST(HostExtractor, AStrayLineEndAfterARequestIsNotWaitedOn) {
  HostExtractor extractor(Expect::kWeb, true);
  extractor.feed(get("a.example") + "\r\n");
  EXPECT_TRUE(extractor.next());
  EXPECT_FALSE(extractor.next());
  EXPECT_FALSE(extractor.is_holding());
  extractor.feed("GE");
  EXPECT_TRUE(extractor.is_holding());
}

TEST(HostExtractor, NeverChangesOrReordersWhatItIsFed) {
  const std::vector<std::string> streams{
      client_hello("example.org"), get("a.example") + get("b.example"),
      "PUT / HTTP/1.1\r\nHost: c\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n"};
  Dice dice;
  for (int round = 0; round < 3000; ++round) {
    const std::string stream = dice.damaged(dice.pick(streams));
    ASSERT_TRUE(stream.starts_with(extract(stream, Expect::kWeb, 40).bytes)) << round;
  }
}

}  // namespace
}  // namespace agentuser
