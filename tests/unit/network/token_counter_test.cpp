#include "gateway/keys/token_counter.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "gateway/keys/request.h"

namespace agentuser::gateway::keys {
namespace {

std::string stream_of(const std::vector<std::string>& events, bool is_whole = true) {
  std::string text =
      "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream; charset=utf-8\r\nTransfer-Encoding: "
      "chunked\r\n\r\n";
  for (const std::string& event : events) {
    const std::string chunk = "event: any\r\ndata: " + event + "\r\n\r\n";
    text += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
  }
  return is_whole ? text + "0\r\n\r\n" : text;
}

std::string whole(const std::string& body, int status = 200) {
  return fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n\r\n{}", status, body.size(), body);
}

/// What a request of 400 bytes costs, however the response is cut into reads.
Tokens cost_of(std::string_view response) {
  std::mt19937 random(7);  // NOLINT(cert-*): the test is to be repeatable
  std::optional<Tokens> first;
  for (const std::size_t longest :
       {std::size_t{1}, std::size_t{9}, std::size_t{200}, response.size() + 1}) {
    Tokens sum;
    TokenCounter counter([&](Tokens more) {
      sum = {sum.input + more.input, sum.output + more.output};
    });
    counter.expect("POST", true);
    counter.add_request_bytes(400);
    counter.note_connected();
    for (std::string_view rest = response; !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + random() % longest);
      counter.read(piece);
      rest.remove_prefix(piece.size());
    }
    counter.finish();
    EXPECT_EQ(sum, first.value_or(sum));
    first = sum;
  }
  return first.value();
}

const std::string kMessageStart =
    R"({"message":{"usage":{"input_tokens":5,"cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":1}}})";
const std::string kFortyLetters(40, 'a');

TEST(TokenCounter, TakesEachProvidersOwnFigures) {
  EXPECT_EQ(cost_of(stream_of({kMessageStart, R"({"delta":{"text":")" + kFortyLetters + R"("}})",
                               R"({"usage":{"output_tokens":7}})"})),
            (Tokens{325, 7}));
  EXPECT_EQ(cost_of(whole(R"({"usage":{"input_tokens":5,"output_tokens":7}})")), (Tokens{5, 7}));
  EXPECT_EQ(
      cost_of(stream_of(
          {R"({"response":{"usage":null}})",
           R"({"response":{"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":4},"output_tokens":3}}})"})),
      (Tokens{9, 3}));
  EXPECT_EQ(cost_of(stream_of(
                {R"({"choices":[],"usage":{"prompt_tokens":8,"completion_tokens":2}})", "[DONE]"})),
            (Tokens{8, 2}));
  const std::string part = R"({"candidates":[{}],"usageMetadata":{"promptTokenCount":6}})";
  const std::string last =
      R"({"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":6,"candidatesTokenCount":2,"thoughtsTokenCount":3}})";
  EXPECT_EQ(cost_of(stream_of({part, last})), (Tokens{6, 5}));
  EXPECT_EQ(cost_of("HTTP/1.1 100 Continue\r\n\r\n" + whole("[" + part + ",\n" + last + "]")),
            (Tokens{6, 5}));
}

TEST(TokenCounter, EstimatesWhatIsCutShortOrNotReported) {
  const std::string delta = R"({"delta":{"type":"text_delta","text":")" + kFortyLetters + R"("}})";
  EXPECT_EQ(cost_of(stream_of({kMessageStart, delta, delta}, false)), (Tokens{325, 20}));
  EXPECT_EQ(cost_of(stream_of({R"({"delta":")" + kFortyLetters + R"("})"}, false)),
            (Tokens{100, 10}));
  EXPECT_EQ(cost_of(whole(R"({"candidates":[{"text":")" + kFortyLetters + R"("}]})")),
            (Tokens{100, 10}));
  EXPECT_EQ(cost_of(whole(kFortyLetters)), (Tokens{100, 10}));
  EXPECT_EQ(cost_of(""), (Tokens{100, 0}));
  EXPECT_EQ(cost_of(whole(R"({"error":{}})", 429)), Tokens());
}

TEST(TokenCounter, BelievesNothingThatTheModelWrites) {
  const std::string deep = std::string(20'000, '[') + std::string(20'000, ']');
  EXPECT_EQ(cost_of(whole(R"({"content":[{"input":{"usage":{"output_tokens":999},"deep":)" + deep +
                          R"(}}],"usage":{"input_tokens":5,"output_tokens":7}})")),
            (Tokens{5, 7}));
}

bool gets_group_key(const std::string& line, const std::string& fields = "") {
  const GatewayKey key{
      1001,
      "https://api.example.org",
      "x-api-key",
      "",
      "secret",
      KeyPaths{
          {"/v1/messages", "/v1/models/*:generate"}, {"/v1/messages/count", "/v1/models/*"}, true}};
  return KeyAdder([&] { return key; }, false)
             .pass(line + " HTTP/1.1\r\n" + fields + "\r\n")
             .find("secret") != std::string::npos;
}

TEST(GroupKey, IsAddedOnlyOnItsPresetsPaths) {
  for (const char* line :
       {"POST /v1/messages", "POST /v1/messages?beta=true", "POST /v1/messages/count",
        "GET /v1/models/large", "POST /v1/models/large-2.5:generate"})
    EXPECT_TRUE(gets_group_key(line)) << line;
  for (const char* line :
       {"GET /v1/messages", "POST /v1/messages/batches", "GET /v1/files", "DELETE /v1/models/large",
        "POST /v1/models/large:tune", "GET /v1/models/..", "GET /v1/models/%2e%2e%2ffiles",
        "GET /v1/models/a/../../files", "POST /v1/files#/v1/messages", "POST //v1/messages",
        "GET /v1/models/a;b"})
    EXPECT_FALSE(gets_group_key(line)) << line;
  EXPECT_FALSE(gets_group_key("POST /v1/messages", "Upgrade: websocket\r\n"));
}

TEST(TokenBudget, RefusesModelRequestsAloneAndThoseSentAhead) {
  const GatewayKey key{1001,        "https://api.example.org",
                       "x-api-key", "",
                       "secret",    KeyPaths{{"*/v1/messages*"}, {"*/v1/messages/count"}}};
  const auto refusal = [&](const std::string& requests, bool is_used_up) {
    KeyAdder adder([&] { return key; }, false, std::make_shared<TokenCounter>([](Tokens) {}),
                   [&] {
                     return Budget{is_used_up, "used up"};
                   });
    adder.pass(requests);
    return adder.has_refused() ? adder.refusal() : "";
  };
  const auto post = [](const std::string& path) {
    return "POST " + path +
           " HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{}";
  };
  EXPECT_EQ(refusal(post("/v1/messages"), false), "");
  for (const char* path : {"/v1/messages", "/V1/%6dessages/", "/v1/messages?a=/v1/messages/count"})
    EXPECT_EQ(refusal(post(path), true), "used up") << path;
  EXPECT_EQ(refusal(post("/v1/messages/count") + post("/v1/files"), true), "");
  EXPECT_THAT(refusal(post("/v1/messages") + post("/v1/messages"), false),
              testing::HasSubstr("before the earlier ones"));
  EXPECT_THAT(refusal("GET /v1/messages HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", false),
              testing::HasSubstr("WebSocket"));
}

}  // namespace
}  // namespace agentuser::gateway::keys
