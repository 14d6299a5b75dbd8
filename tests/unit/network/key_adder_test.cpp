#include <gmock/gmock.h>

#include <random>

#include "gateway/keys/request.h"

namespace agentuser::gateway::keys {
namespace {

using testing::HasSubstr;
using testing::Not;

const GatewayKey kApiKey{1001, "https://api.example.org", "Authorization", "Bearer ", "secret"};
const std::string kNextRequest = "GET /next HTTP/1.1\r\n\r\n";

std::string sent(const std::string& bytes, bool checks_host = false) {
  return KeyAdder([] { return kApiKey; }, checks_host).pass(bytes);
}

std::string post(const std::string& body, const std::string& fields = "") {
  return "POST /v1 HTTP/1.1\r\nContent-Type: application/json\r\n" + fields +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

std::size_t keys_in(const std::string& text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find("secret", at + 1)) != text.npos;) ++count;
  return count;
}

TEST(KeyAdder, ReplacesTheHostAndThePlaceholder) {
  EXPECT_EQ(sent("POST /v1 HTTP/1.1\r\nHost: b.example\r\nauthorization: placeholder\r\n"
                 "Connection: keep-alive\r\nContent-Length: 2\r\n\r\nab"),
            "POST /v1 HTTP/1.1\r\nContent-Length: 2\r\nHost: api.example.org\r\n"
            "Authorization: Bearer secret\r\nConnection: close\r\n\r\nab");
  EXPECT_EQ(sent("GET http://b.example/ HTTP/1.1\r\n\r\n"), "");
  EXPECT_EQ(sent("TRACE / HTTP/1.1\r\n\r\n"), "");
}

TEST(KeyAdder, OnAUnixSocketServesOnlyItsOwnHost) {
  EXPECT_EQ(keys_in(sent("GET / HTTP/1.1\r\nHost: api.example.org\r\n\r\n", true)), 1U);
  EXPECT_EQ(sent("GET / HTTP/1.1\r\nHost: uploads.example.org\r\n\r\n", true), "");
}

TEST(KeyAdder, AddsNoKeyAfterARequestWhoseEndIsInDoubt) {
  EXPECT_EQ(keys_in(sent(post("{}") + kNextRequest + kNextRequest)), 3U);
  for (const std::string& first :
       {post("TRACE /"), post("{}", "Content_Length: 500\r\n"),
        post("{}", "Expect: 100-continue\r\n"), post("{}", "Upgrade: websocket\r\n"),
        post("{}", "Connection: close\r\n"), "GET" + post("{}").substr(4),
        std::string("GET / HTTP/1.0\r\n\r\n"),
        std::string("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n")}) {
    EXPECT_EQ(keys_in(sent(first + kNextRequest)), 1U) << first;
  }
}

TEST(KeyAdder, PutsJsonOnOneLineSoThatNoHeadCanHideInIt) {
  const std::string passed = sent(post("{}\r\nPOST /v1 HTTP/1.1\r\n\r\n") + kNextRequest);
  EXPECT_THAT(passed, HasSubstr("{}  POST /v1 HTTP/1.1    GET /next"));
  EXPECT_EQ(keys_in(passed), 2U);
  EXPECT_THAT(sent(post("[1,\n2]")), testing::EndsWith("close\r\n\r\n[1,\n2]"));
}

TEST(KeyAdder, StopsWhenTheKeyHasGoneOrAHeadIsTooLong) {
  std::optional<GatewayKey> key = kApiKey;
  KeyAdder adder([&] { return key; }, false);
  EXPECT_THAT(adder.pass(kNextRequest), HasSubstr("secret"));
  key.reset();
  EXPECT_EQ(adder.pass(kNextRequest), "");
  EXPECT_TRUE(adder.has_refused());
  EXPECT_THAT(sent(kNextRequest + "GET /" + std::string(40'000, 'a') + " HTTP/1.1\r\n\r\n"),
              Not(HasSubstr("aaa")));
}

TEST(KeyAdder, SendsTheSameHoweverTheBytesArrive) {
  std::mt19937 random(9);
  const std::vector<std::string> requests{post("{}"),   post("{\"a\": 1}"), post(""),
                                          post("{\n}"), post("[1]"),        kNextRequest};
  for (int round = 0; round < 500; ++round) {
    std::string stream;
    for (int count = 0; count < 4; ++count) stream += requests[random() % requests.size()];
    KeyAdder adder([] { return kApiKey; }, false);
    std::string passed;
    for (std::size_t at = 0, size = 0; at < stream.size(); at += size)
      passed += adder.pass(stream.substr(at, size = 1 + random() % 40));
    ASSERT_EQ(passed, sent(stream)) << stream;
  }
}

}  // namespace
}  // namespace agentuser::gateway::keys
