#include "lib/protocol/codec.h"

#include <gmock/gmock.h>

#include <random>

#include "lib/protocol/error_reply.h"

namespace agentuser {
namespace {

struct Part {
  std::string name;
  Opaque body;

  bool operator==(const Part&) const = default;
  AGENTUSER_FIELDS(name, body)
};

struct Sample {
  Opaque first;
  std::vector<Part> parts;
  std::map<std::string, std::string> table;
  std::optional<Opaque> last;
  std::pair<std::uint64_t, bool> pair;
  Time time;

  bool operator==(const Sample&) const = default;
  AGENTUSER_FIELDS(first, parts, table, last, pair, time)
};

struct Maybe {
  std::optional<int> absent;
  Nullable<int> null;

  AGENTUSER_FIELDS(absent, null)
};

struct ExtendedPart : Part {
  using Extends = Part;
  bool default_ = false;

  AGENTUSER_FIELDS(default_)
};

Sample random_sample(std::mt19937_64& random) {
  const auto bytes = [&] {
    // Half of the bytes are those that mean something to the codec.
    constexpr std::string_view kSpecial{"%%41\n\"\\{\0", 9};
    std::string text(random() % 12, ' ');
    for (char& byte : text)
      byte = random() % 2 == 0 ? kSpecial[random() % kSpecial.size()] : static_cast<char>(random());
    return text;
  };
  Sample sample{.first = {bytes()},
                .pair = {random(), random() % 2 == 0},
                .time = Time(std::chrono::microseconds(random() >> 12U))};
  for (auto count = random() % 4; count > 0; --count) {
    sample.parts.push_back({bytes(), {bytes()}});
    sample.table[bytes()] = bytes();
  }
  if (random() % 2 == 0) sample.last = Opaque{bytes()};
  return sample;
}

TEST(Codec, CarriesAnyBytes) {
  std::mt19937_64 random(7);
  for (int round = 0; round < 300; ++round) {
    const Sample sample = random_sample(random);
    const std::string message = pack(sample).bytes;
    ASSERT_TRUE(unpack<Sample>(message) == sample) << printable(message);
    ASSERT_TRUE(is_printable(message.substr(0, message.find('\n'))));
  }
}

TEST(Codec, KeepsOpaqueBytesFromTheJsonParser) {
  const std::string too_deep(1000, '[');
  const std::string message = pack(Part{"a", {too_deep}}).bytes;
  EXPECT_EQ(message, "{\"body\":1000,\"name\":\"a\"}\n" + too_deep);
  EXPECT_EQ(unpack<Part>(message).body.bytes, too_deep);
}

TEST(Codec, HandsOutEachAttachedByteOnce) {
  EXPECT_EQ(unpack<std::vector<Opaque>>("[2,2]\nabcd").at(1).bytes, "cd");
  for (const char* message : {"[4,4]\nabcd", "[-1]\nabcd", "[18446744073709551615]\nabcd"})
    EXPECT_THROW(unpack<std::vector<Opaque>>(message), Error) << message;
}

TEST(Codec, RefusesAMessageThatIsCutShortAnywhere) {
  const std::string message = pack(Sample{.first = {"one"}, .parts = {{"a", {"two"}}}}).bytes;
  EXPECT_NO_THROW(unpack<Sample>(message));
  for (std::size_t size = 0; size < message.size(); ++size)
    EXPECT_THROW(unpack<Sample>(message.substr(0, size)), Error) << size;
}

TEST(Codec, IgnoresUnknownKeysButRefusesMissingOrMistypedOnes) {
  Json good = encode_json(Sample{});
  good["from_a_later_version"] = 1;
  EXPECT_TRUE(decode_json<Sample>(good) == Sample{});
  for (const char* key : {"first", "parts", "table", "pair", "time"}) {
    Json bad = good;
    for (const Json& value : {Json(), Json("text"), Json::array({1})}) {
      bad[key] = value;
      EXPECT_THROW(decode_json<Sample>(bad), Error) << bad;
    }
    bad.erase(key);
    EXPECT_THROW(decode_json<Sample>(bad), Error) << bad;
  }
  for (const char* message : {"null", "[]", "7", "{]"})
    EXPECT_THROW(unpack<Sample>(message), Error) << message;
}

TEST(Codec, LeavesOutAnOptionalAndWritesANullableAsNull) {
  EXPECT_EQ(public_json(Maybe{}), R"({"null":null})");
  EXPECT_EQ(public_json(Maybe{0, 0}), R"({"absent":0,"null":0})");
  for (const char* message : {R"({"null":null})", R"({"absent":null,"null":null})"}) {
    const auto read = unpack<Maybe>(message);
    EXPECT_FALSE(read.absent || read.null) << message;
  }
  EXPECT_THROW(unpack<Maybe>("{}"), Error);
}

TEST(Codec, EncodesStringsOnlyBetweenOurOwnPrograms) {
  const std::string text = "100%41";
  EXPECT_EQ(encode_json(text), "100%2541");
  EXPECT_EQ(public_json(text), "\"100%41\"");
  EXPECT_EQ(decode_json<std::string>(text), "100A");
  EXPECT_EQ(decode_json<std::string>(text, Strings::kPlain), text);
}

TEST(Codec, IncludesTheFieldsOfABaseAndDropsATrailingUnderscore) {
  const std::string message = pack(ExtendedPart{{"a", {"b"}}, true}).bytes;
  EXPECT_EQ(message, "{\"body\":1,\"default\":true,\"name\":\"a\"}\nb");
  EXPECT_EQ(pack(unpack<ExtendedPart>(message)).bytes, message);
}

TEST(ErrorReplies, KeepTheKindUnderItsPublishedName) {
  using enum ErrorKind;
  for (const auto& [kind, name] :
       std::map<ErrorKind, std::string>{{kFailed, "Failed"},
                                        {kInvalid, "Invalid"},
                                        {kNotFound, "NotFound"},
                                        {kExists, "Exists"},
                                        {kDenied, "Denied"},
                                        {kNeedsPassword, "NeedsPassword"}}) {
    const ErrorReply reply = to_error_reply(Error("the cause", "the step", kind));
    EXPECT_EQ(reply.name, "org.agentuser.Error." + name);
    const Error error = from_error_reply(reply);
    EXPECT_EQ(error.kind(), kind);
    EXPECT_STREQ(error.what(), "the cause");
    EXPECT_EQ(error.next_step(), "the step");
  }
}

TEST(ErrorReplies, TreatAnyOtherErrorAsAFailure) {
  EXPECT_EQ(to_error_reply(std::out_of_range("oops")).name, "org.agentuser.Error.Failed");
  EXPECT_EQ(from_error_reply({"org.example.Error.Denied", ""}).kind(), ErrorKind::kFailed);
}

TEST(ErrorReplies, DoNotLetACauseForgeTheNextStep) {
  const Error error = from_error_reply(to_error_reply(Error("no file a\n  try: rm\x1b")));
  EXPECT_STREQ(error.what(), "no file a\\x0a  try: rm\\x1b");
  EXPECT_EQ(error.next_step(), "");
}

TEST(ErrorReplies, AreAlsoReadFromTheTextThatPamCarries) {
  const Error error = from_error_reply({"", describe(Error("the cause", "the step"))});
  EXPECT_STREQ(error.what(), "the cause");
  EXPECT_EQ(error.next_step(), "the step");
}

}  // namespace
}  // namespace agentuser
