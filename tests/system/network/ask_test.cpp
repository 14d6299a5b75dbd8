#include "fixture.h"

namespace agentuser::lab {
namespace {

class Ask : public testing::Test {
 protected:
  [[nodiscard]] Result call(const std::string& method, const Json& options = Json::object()) const {
    return ada.run({"busctl", "--json=short", "call", "org.agentuser.Manager1",
                    "/org/agentuser/Manager1", "org.agentuser.Manager1", method, "ss", agent.name(),
                    options.dump()});
  }

  [[nodiscard]] Json questions() const {
    return Json::parse(Json::parse(call("Questions").text())["data"][0].get<std::string>());
  }

  /// Starts a fetch while watching, and leaves its question in `asked`.
  [[nodiscard]] Process fetch_watched(const std::string& url) {
    EXPECT_EQ(questions(), Json::array());
    Process process = agent.start(fetch(url));
    EXPECT_TRUE(eventually([&] { return !(asked = questions()).empty(); }));
    asked = Json(asked.at(0));
    return process;
  }

  [[nodiscard]] Result answer(const std::string& choice) const {
    return call("Answer", {{"id", asked["id"]}, {"answer", choice}});
  }

  Person ada{"ada"};
  Agent agent = ada.create("asking", {"--network", "ask"});
  Json asked;
};

TEST_F(Ask, NoQueryLeavesBeforeTheAnswerAndOnceMeansOnce) {
  const DnsName name("patient.example.org", {"198.51.100.77"});
  const auto logged = dns_log().size();
  const auto queries = [&] { return dns_log().substr(logged); };
  EXPECT_THAT(agent.run(fetch("http://patient.example.org/")), IsNotResolved());

  Process first = fetch_watched("http://patient.example.org/");
  EXPECT_EQ(asked["host"], "patient.example.org");
  // The resolver logs in order, so once it shows this query it shows every earlier one.
  ada.run({"dig", "after-the-question.example.org"}).check();
  EXPECT_TRUE(eventually(queries, HasSubstr("] after-the-question.example.org from")));
  const auto has_the_query = HasSubstr("] patient.example.org from");
  EXPECT_THAT(queries(), Not(has_the_query));
  EXPECT_THAT(answer("maybe"), FailsWith("an answer is"));
  EXPECT_THAT(answer("once"), Succeeds());
  EXPECT_THAT(first.wait(), IsGreeted());
  EXPECT_TRUE(eventually(queries, has_the_query));
  EXPECT_THAT(answer("once"), FailsWith("no longer waiting"));

  Process second = fetch_watched("http://patient.example.org/");
  EXPECT_THAT(answer("deny"), Succeeds());
  EXPECT_THAT(second.wait(), IsReset());
  EXPECT_TRUE(logs_denial(agent, "patient.example.org", "the owner refused it"));
}

TEST_F(Ask, AnAnswerOpensNoLocalAddress) {
  EXPECT_THAT(ada.run(fetch("http://printer.lan.example/")), IsGreeted());
  Process process = fetch_watched("http://printer.lan.example/");
  EXPECT_THAT(answer("once"), Succeeds());
  EXPECT_THAT(process.wait(), IsReset());
  EXPECT_TRUE(logs_denial(agent, "printer.lan.example", "local"));
}

TEST_F(Ask, AQuestionEndsWhenTheWatcherLeaves) {
  EXPECT_THAT(fetch_watched("https://example.org/").wait(), IsReset());
  EXPECT_TRUE(logs_denial(agent, "example.org", "nobody is watching"));

  Process process = fetch_watched("https://example.org/");
  EXPECT_THAT(answer("always"), Succeeds());
  EXPECT_THAT(process.wait(), IsGreeted());
  EXPECT_EQ(agent.status()["settings"]["network"]["allow"], Json::array({"example.org"}));
}

}  // namespace
}  // namespace agentuser::lab
