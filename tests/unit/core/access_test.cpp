#include "root/daemon/access.h"

#include <gmock/gmock.h>

#include <random>

#include "root/daemon/options.h"

namespace agentuser::root::daemon {
namespace {

const Identity kAda{.name = "ada", .uid = 1000};
const Identity kBob{.name = "bob", .uid = 1001};

agents::Record adas_agent() {
  return {.name = AgentName("site"), .uid = 65536, .owner_uid = 1000, .owner_name = "ada"};
}

TEST(Authorisation, AnOwnerHasBothTheUidAndTheName) {
  EXPECT_TRUE(is_owner(kAda, adas_agent()));
  EXPECT_FALSE(is_owner({.name = "newcomer", .uid = 1000}, adas_agent()));
  EXPECT_FALSE(is_owner({.name = "ada", .uid = 1001}, adas_agent()));
  EXPECT_FALSE(is_owner({.name = "root", .uid = 0}, adas_agent()));
}

TEST(Authorisation, AnotherPersonsAgentNeedsManageAllWhateverTheOptions) {
  const agents::Record record = adas_agent();
  for (const char* options : {"", R"({"all": false})", R"({"force": true})", "{"}) {
    EXPECT_STREQ(action_for(Subject::kNamedAgent, kAda, &record, options), kManageOwn);
    EXPECT_STREQ(action_for(Subject::kNamedAgent, kBob, &record, options), kManageAll);
    EXPECT_STREQ(action_for(Subject::kNamedAgent, kBob, nullptr, options), kManageOwn);
  }
}

TEST(Authorisation, EveryonesAgentsNeedManageAll) {
  EXPECT_STREQ(action_for(Subject::kOwnOrAll, kAda, nullptr, ""), kManageOwn);
  EXPECT_STREQ(action_for(Subject::kOwnOrAll, kAda, nullptr, R"({"all":false})"), kManageOwn);
  EXPECT_STREQ(action_for(Subject::kOwnOrAll, kAda, nullptr, R"({"all":true})"), kManageAll);
  EXPECT_STREQ(action_for(Subject::kOwnAgents, kAda, nullptr, R"({"dry_run":true})"), kManageOwn);
}

TEST(Authorisation, NoTextThatSetsTheFlagGetsManageOwn) {
  std::mt19937 random(6);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  int set = 0;
  int own = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = pick({"{", "{", " {\n", "\xef\xbb\xbf{", "[{"});
    for (auto members = random() % 2 + 1; members > 0; --members) {
      text += pick({R"("all":)", R"("all" : )", R"("\u0061ll":)", R"("ALL":)"});
      text += pick({"true", "true", "\ttrue ", "false", "false", "null", "1", "1.0", "True", "TRUE",
                    R"("true")", R"("\u0074rue")", R"(\u0074rue)", "tr/**/ue", "[true]"});
      text += members > 1 ? "," : "}";
    }
    if (random() % 4 == 0) text[random() % text.size()] = static_cast<char>(random());
    const std::string_view action = action_for(Subject::kOwnOrAll, kAda, nullptr, text);
    try {
      const bool wants_all = Options(text, {"all"}).flag("all");
      ASSERT_FALSE(wants_all && action == kManageOwn) << printable(text);
      set += wants_all ? 1 : 0;
      own += action == kManageOwn ? 1 : 0;
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), ErrorKind::kInvalid) << printable(text);
    }
  }
  EXPECT_GT(set, 100);
  EXPECT_GT(own, 100);
}

TEST(Authorisation, OnlyPolkitsYesLetsACallThrough) {
  using Answer = bus::Polkit::Answer;
  const auto refusal = [](ErrorKind kind, const char* next_step) {
    return testing::Throws<Error>(
        testing::AllOf(testing::Property(&Error::kind, kind),
                       testing::Property(&Error::next_step, testing::HasSubstr(next_step))));
  };
  for (const auto& step : std::map<std::string, const char*>{
           {kManageOwn, "usermod -aG agentuser ada"}, {kManageAll, "with sudo"}}) {
    const auto call = [&](Answer answer) {
      return std::function<void()>([=] { require_authorized(answer, kAda, step.first); });
    };
    EXPECT_NO_THROW(call(Answer::kYes)());
    EXPECT_THAT(call(Answer::kNo), refusal(ErrorKind::kDenied, step.second));
    EXPECT_THAT(call(Answer::kNeedsPassword), refusal(ErrorKind::kNeedsPassword, step.second));
  }
}

}  // namespace
}  // namespace agentuser::root::daemon
