#include "support/lab.h"

namespace agentuser::lab {
namespace {

class Watch : public testing::Test {
 protected:
  /// Fetches a page from inside, and presses `key` when the screen asks about it.
  [[nodiscard]] Result fetch_answering(const Terminal& watch, const std::string& host,
                                       const std::string& key) const {
    Process curl = agent.start({"curl", "-sf", "http://" + host + "/"});
    EXPECT_TRUE(eventually([&] { return watch.screen(); },
                           testing::AllOf(testing::HasSubstr("is waiting to reach " + host + ":80"),
                                          testing::HasSubstr("y allow once"))));
    EXPECT_TRUE(curl.running());
    watch.press(key);
    return curl.wait();
  }

  Person ada{"ada"};
  Agent agent = ada.create("asking", {"--network", "ask"});
};

TEST_F(Watch, OneKeyAnswersAWaitingHost) {
  const Arguments fetch{"curl", "-sf", "http://example.org/"};
  EXPECT_THAT(agent.run(fetch), FailsWith("denied example.org"));

  const Terminal watch = ada.terminal({"agentuser", "watch"});
  ASSERT_TRUE(watch.shows("asking"));
  EXPECT_THAT(fetch_answering(watch, "example.net", "n"), FailsWith("denied example.net"));
  EXPECT_THAT(fetch_answering(watch, "example.org", "y"), Prints("hello"));
  EXPECT_EQ(agent.status()["settings"]["network"]["allow"], Json::array());
  EXPECT_THAT(fetch_answering(watch, "example.org", "a"), Prints("hello"));
  watch.press("q");
  EXPECT_THAT(watch.wait(), Succeeds());
  EXPECT_THAT(agent.run(fetch), Prints("hello"));
}

TEST_F(Watch, ShowsAConnectionWhileItIsOpen) {
  ada.agentuser({"allow", "asking", "example.org"}).check();
  const Terminal watch = ada.terminal({"agentuser", "watch"});
  const Process open = agent.start(bash("exec 3<>/dev/tcp/example.org/80; exec sleep infinity"));
  EXPECT_TRUE(watch.shows("asking  example.org:80, 0 B sent"));
  EXPECT_THAT(ada.agentuser({"status", "asking"}), Prints("example.org:80, 0 B sent"));
}

TEST_F(Watch, ShowsProcessesAsTextAndGivesTheTerminalBack) {
  EXPECT_THAT(ada.agentuser({"watch"}), FailsWith("needs a terminal"));
  const Terminal watch = ada.terminal(
      bash("before=$(stty -g); echo earlier; agentuser watch asking; test $before = $(stty -g)"));
  ASSERT_TRUE(watch.shows("stopped"));
  const Process run = agent.start({"bash", "-c", "exec -a $'<b>\\e[2Jodd' sleep 600"});
  EXPECT_TRUE(watch.shows("<b>\\x1b[2Jodd 600"));
  EXPECT_TRUE(watch.shows("login through agentuser run"));
  watch.press("C-c");
  EXPECT_THAT(watch.wait(), PrintsThat(testing::AllOf(testing::HasSubstr("earlier"),
                                                      testing::Not(testing::HasSubstr("LOGINS")))));
}

}  // namespace
}  // namespace agentuser::lab
