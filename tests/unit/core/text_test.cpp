#include "lib/base/text.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "lib/base/agent_name.h"
#include "lib/base/capture.h"
#include "lib/base/error.h"
#include "lib/protocol/json.h"
#include "root/accounts/ssh_key.h"

namespace agentuser {
namespace {

using root::accounts::canonical_public_key;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string random_bytes(std::mt19937& random, int lowest = 0) {
  std::string bytes(random() % 24, ' ');
  for (char& byte : bytes) byte = static_cast<char>(lowest + random() % (256 - lowest));
  return bytes;
}

TEST(Printable, EscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(printable("naïve 日本"), "naïve 日本");
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("\xc0\xaf"), "\\xc0\\xaf");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\xe2\\x80\\xae");
}

TEST(Printable, AnyBytesBecomeValidTextThatStaysAsItIs) {
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    const std::string shown = printable(random_bytes(random));
    ASSERT_TRUE(is_printable(shown)) << shown;
    ASSERT_EQ(Json::parse(Json(shown).dump()), shown);
  }
}

TEST(PercentEncoding, CarriesAnyBytes) {
  std::mt19937 random(2);
  for (int i = 0; i < 5000; ++i) {
    const std::string bytes = random_bytes(random);
    ASSERT_EQ(percent_decode(percent_encode(bytes)), bytes);
  }
}

TEST(ShellQuote, AShellReadsBackTheSameWords) {
  std::mt19937 random(3);
  std::string script = "printf '%s\\0'";
  std::string expected;
  for (int i = 0; i < 300; ++i) {
    const std::string word = random_bytes(random, 1);
    script += " " + shell_quote(word);
    expected += word + '\0';
  }
  EXPECT_EQ(run_checked({"/bin/sh", "-c", script}), expected);
}

TEST(AgentName, RefusesWhatIsUnsafeAndSuggestsAName) {
  for (const char* bad : {"", "-x", "a/b", "..", "a b", "a\n", "abcdefghijklmnopqrstuvwxyz"}) {
    EXPECT_FALSE(AgentName::is_valid(bad)) << bad;
  }
  try {
    (void)AgentName("My Proj.v2");
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_THAT(error.next_step(), HasSubstr("my-proj-v2"));
  }
}

TEST(AgentName, AnyTextGivesAValidOneThatFitsAnAccount) {
  std::mt19937 random(4);
  for (int i = 0; i < 2000; ++i) {
    const auto name = AgentName::derived_from(random_bytes(random) + random_bytes(random) +
                                              std::string(i % 30, 'a'));
    ASSERT_LE(name.numbered(1000).user().size(), 31U);
  }
}

TEST(Json, RefusesDepthAndSize) {
  EXPECT_THAT([] { parse_json(std::string(100000, '['), "it"); },
              ThrowsMessage<Error>(HasSubstr("deeper")));
  EXPECT_THAT([] { parse_json("[1, 2]", "it", 3); }, ThrowsMessage<Error>(HasSubstr("larger")));
  EXPECT_EQ(parse_json("\"\\\"" + std::string(100, '[') + "\"", "it"),
            "\"" + std::string(100, '['));
}

TEST(PublicKey, LosesItsCommentAndCannotCarryOptions) {
  EXPECT_EQ(canonical_public_key("ssh-ed25519 AAAA+/= ada@lab\nssh-rsa BBBB\n"),
            "ssh-ed25519 AAAA+/=");
  for (const char* bad : {"", "ssh-ed25519", "command=\"id\" ssh-ed25519 AAAA",
                          "cert-authority ssh-rsa AAAA", "ssh-rsa,x AAAA"}) {
    EXPECT_THROW(canonical_public_key(bad), Error) << bad;
  }
}

}  // namespace
}  // namespace agentuser
