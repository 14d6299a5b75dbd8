// What `agentuser run` does beyond ssh: the command behaves as one of the owner's own jobs.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

class Relay : public testing::Test {
 protected:
  /// A command line for the owner's shell. What the script prints is not on the screen beforehand.
  [[nodiscard]] std::string running(const std::string& script) const {
    ada.write(agent.project() / "script", script);
    return "agentuser run relay -- bash script";
  }

  [[nodiscard]] Result find(const std::string& command) const {
    return root().run({"pgrep", "--uid", std::to_string(agent.uid()), "--full", command});
  }

  Person ada{"ada"};
  Agent agent = ada.create("relay");
};

TEST_F(Relay, KeepsTheOwnersTerminalAndDescriptorsOut) {
  const std::string command = running("ls /proc/self/fd | xargs; stat -L -c %d /dev/stdin");
  const Terminal terminal = ada.terminal(
      bash("exec 7</dev/null; bash src/relay/script >outside; " + command + " >inside"));
  ASSERT_THAT(terminal.wait(), Succeeds());
  EXPECT_THAT(ada.read("outside"), testing::StartsWith("0 1 2 3 7\n"));
  EXPECT_THAT(ada.read("inside"), testing::StartsWith("0 1 2 3\n"));
  EXPECT_THAT(ada.sh("test $(tail -1 outside) != $(tail -1 inside)"), Succeeds());
}

TEST_F(Relay, CtrlZStopsTheJobAndFgResumesIt) {
  const Terminal terminal = ada.terminal();
  terminal.enter(running("echo ready; read -r line; echo got-$line at $(stty size); exit 4"));
  ASSERT_TRUE(terminal.shows("ready"));
  terminal.press("C-z");
  ASSERT_TRUE(terminal.shows("Stopped"));
  terminal.resize(100, 30);
  terminal.enter("echo owner-is-$USER");
  ASSERT_TRUE(terminal.shows("owner-is-ada"));
  terminal.enter("fg; echo status-$?");
  ASSERT_TRUE(eventually(
      [&] {
        return ada.run({"stty", "-F", terminal.device()});
      },
      Prints("-isig")));
  terminal.enter("it");
  EXPECT_TRUE(terminal.shows("got-it at 30 100"));
  EXPECT_TRUE(terminal.shows("status-4"));
}

TEST_F(Relay, ABackgroundJobPrintsAndStopsOnlyToRead) {
  const Terminal terminal = ada.terminal();
  terminal.enter("set -b; " + running("echo from-behind; read -r line; echo got-$line") + " &");
  ASSERT_TRUE(terminal.shows("from-behind"));
  ASSERT_TRUE(terminal.shows("Stopped"));
  terminal.enter("fg");
  ASSERT_TRUE(eventually(
      [&] {
        return ada.run({"stty", "-F", terminal.device()});
      },
      Prints("-isig")));
  terminal.enter("it");
  EXPECT_TRUE(terminal.shows("got-it"));
}

TEST_F(Relay, LeavesTheKeyboardToAPager) {
  const Terminal terminal =
      ada.terminal(bash(running("seq 1000000") + " | less || echo status-${PIPESTATUS[0]}"));
  ASSERT_TRUE(terminal.shows("39"));
  terminal.type("4321g");
  ASSERT_TRUE(terminal.shows("4340"));
  terminal.type("q");
  EXPECT_THAT(terminal.wait(), Prints("status-141"));
}

TEST_F(Relay, ACommandInAPipelineCanStillAskAQuestion) {
  const Terminal terminal = ada.terminal(
      bash("echo piped | " + running("read -r a; read -rp 'name? ' b </dev/tty; echo $a-$b") +
           " | rev"));
  ASSERT_TRUE(terminal.shows("name?"));
  terminal.enter("ada");
  EXPECT_THAT(terminal.wait(), Prints("ada-depip"));
}

TEST_F(Relay, CtrlCEndsAPipelineAndALoop) {
  const Terminal terminal = ada.terminal();
  terminal.enter("for n in 1 2; do " + running("echo round-$1; exec sleep 600") + " $n; done");
  ASSERT_TRUE(terminal.shows("round-1"));
  terminal.press("C-c");
  ASSERT_TRUE(eventually(
      [&] {
        return ada.run({"pgrep", "--uid", "ada", "-x", "agentuser"});
      },
      ExitsWith(1)));
  terminal.enter("echo status-$?; " + running("echo round-$1; exec sleep 600") + " 3 | cat");
  ASSERT_TRUE(terminal.shows("round-3"));
  terminal.press("C-c");
  EXPECT_TRUE(eventually([&] { return find("sleep 600"); }, ExitsWith(1)));
  EXPECT_THAT(terminal.screen(), testing::HasSubstr("status-130"));
}

TEST_F(Relay, ForwardsSignalsAndHangsUpWhenKilled) {
  const Arguments script{"bash", "-c",
                         "trap 'exit 9' TERM; trap 'touch hung-up; exit' HUP; echo ready; "
                         "while :; do sleep 0.1 & wait; done"};
  Process terminated = agent.start(script);
  terminated.wait_for_output("ready");
  terminated.kill(SIGTERM);
  EXPECT_THAT(terminated.wait(), ExitsWith(9));

  const Process killed = agent.start(script);
  killed.wait_for_output("ready");
  EXPECT_FALSE(fs::exists(agent.project() / "hung-up"));
  killed.kill(SIGKILL);
  EXPECT_TRUE(eventually([&] { return fs::exists(agent.project() / "hung-up"); }));
}

TEST_F(Relay, ClosingTheTerminalEndsTheLogin) {
  {
    const Terminal terminal = ada.terminal({"agentuser", "run", "relay"});
    terminal.enter("sleep 654");
    ASSERT_TRUE(eventually([&] { return find("sleep 654"); }, Succeeds()));
  }
  EXPECT_TRUE(eventually([&] { return find("sleep 654|bash"); }, ExitsWith(1)));
}

TEST_F(Relay, BackgroundProcessesSurviveWithoutHoldingItOpen) {
  EXPECT_THAT(agent.sh("sleep 701 & echo left"), PrintsExactly("left\n"));
  EXPECT_THAT(ada.terminal(bash(running("sleep 702 & echo left"))).wait(), Prints("left"));
  EXPECT_THAT(find("^sleep 701"), Succeeds());
  EXPECT_THAT(find("^sleep 702"), Succeeds());
}

TEST_F(Relay, LosesNoOutputOnATerminal) {
  EXPECT_THAT(ada.terminal(bash(running("seq 30000; printf the-end"))).wait(),
              Prints("30000\nthe-end"));
}

TEST_F(Relay, KeepsArgumentsHoweverManyAndOdd) {
  EXPECT_THAT(agent.run({"printf", "[%s]", "a b", "", "$HOME", "--", "\xff\n"}),
              PrintsExactly("[a b][][$HOME][--][\xff\n]"));
  EXPECT_THAT(ada.sh("agentuser run relay -- sh -c 'echo $#' sh $(seq 100000)"),
              PrintsExactly("100000\n"));
}

TEST_F(Relay, UsesTheStatusesOfAShell) {
  ada.write(agent.project() / "plain", "");
  EXPECT_THAT(agent.run({"./plain"}), ExitsWith(126));
  EXPECT_THAT(agent.run({"no-such-program"}), ExitsWith(127));
  EXPECT_THAT(agent.run({"sh", "-c", "kill -KILL $$"}), ExitsWith(137));
  EXPECT_THAT(ada.agentuser({"run", "absent", "--", "true"}), ExitsWith(125));
  EXPECT_THAT(ada.sh("agentuser run relay -- cat <&-"), PrintsExactly(""));
}

TEST_F(Relay, EndsWithTheTerminalRestoredWhenTheAgentIsStopped) {
  const Terminal terminal =
      ada.terminal(bash("before=$(stty -g); " + running("echo ready; sleep 600") +
                        " || echo failed; test $before = $(stty -g)"));
  ASSERT_TRUE(terminal.shows("ready"));
  ada.agentuser({"stop", "relay"}).check();
  EXPECT_THAT(terminal.wait(), Prints("failed"));
}

}  // namespace
}  // namespace agentuser::lab
