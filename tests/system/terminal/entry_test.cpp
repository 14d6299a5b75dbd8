// What holds for both ways in: `agentuser run` and ssh.
#include <random>

#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

class Entry : public testing::TestWithParam<std::string> {
 protected:
  /// The command that runs `script` in the sandbox; with no script, a login shell.
  [[nodiscard]] Arguments enter(const std::string& script = {}) const {
    if (GetParam() == "ssh") {
      return script.empty() ? Arguments{"ssh", agent.address()}
                            : Arguments{"ssh", agent.address(), script};
    }
    const Arguments run{"agentuser", "run", agent.name()};
    return script.empty() ? run : concat(run, {"--", "bash", "-c", script});
  }

  /// A script in the project, so that what it prints is not on the screen from being typed.
  [[nodiscard]] std::string typed(const std::string& script) const {
    ada.write(agent.project() / "script", script);
    return quote(enter("exec bash script"));
  }

  Person ada{"ada"};
  Agent agent = ada.create("term");
};

constexpr auto kWhichAreTerminals =
    "for n in 0 1 2; do test -t $n && kinds+=T || kinds+=p; done; echo streams=$kinds";

TEST_P(Entry, GivesATerminalExactlyWhereThereIsOne) {
  const Terminal terminal = ada.terminal();
  const std::string command = typed(kWhichAreTerminals);
  terminal.enter(command);
  ASSERT_TRUE(terminal.shows("streams=TTT"));
  EXPECT_THAT(ada.run(enter(kWhichAreTerminals)), PrintsExactly("streams=ppp\n"));

  // ssh has one terminal or none; `run` follows each stream.
  const bool ssh = GetParam() == "ssh";
  const Terminal after = ada.terminal(bash(command + " | cat -A"));
  EXPECT_THAT(after.wait(), Prints(ssh ? "streams=ppp$" : "streams=TpT$"));
  const Terminal before = ada.terminal(bash("true | " + command));
  EXPECT_THAT(before.wait(), Prints(ssh ? "streams=ppp" : "streams=pTT"));
}

TEST_P(Entry, IsByteCleanThroughPipes) {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same bytes every time.
  std::string bytes(2'000'000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  const Result echoed = ada.run(enter("cat"), {.input = bytes});
  EXPECT_EQ(echoed.status, 0);
  EXPECT_TRUE(echoed.out == bytes);
  EXPECT_EQ(echoed.err, "");

  const auto data = ada.write(agent.project() / "data", bytes);
  const Terminal terminal =
      ada.terminal(bash(quote(enter("cat data")) + " | cmp - " + data.string()));
  EXPECT_THAT(terminal.wait(), Succeeds());
}

TEST_P(Entry, ReturnsTheCommandsStatus) {
  EXPECT_THAT(ada.run(enter("true && echo both")), PrintsExactly("both\n"));
  EXPECT_THAT(ada.run(enter("exit 7")), ExitsWith(7));
  EXPECT_THAT(ada.run(enter("no-such-program")), ExitsWith(127));
  EXPECT_THAT(ada.terminal(enter("exit 7")).wait(), ExitsWith(7));
}

TEST_P(Entry, PassesOnAResize) {
  const Terminal terminal =
      ada.terminal(enter("trap 'stty size' WINCH; stty size; while :; do sleep 0.1 & wait; done"));
  ASSERT_TRUE(terminal.shows("40 120"));
  terminal.resize(91, 27);
  EXPECT_TRUE(terminal.shows("27 91"));
}

TEST_P(Entry, LetsAProgramHandleCtrlC) {
  const Terminal terminal = ada.terminal(
      enter("trap 'echo caught; read -r line; echo got $line; exit 5' INT; echo ready; "
            "while :; do sleep 0.1; done"));
  ASSERT_TRUE(terminal.shows("ready"));
  terminal.press("C-c");
  ASSERT_TRUE(terminal.shows("caught"));
  terminal.enter("more");
  const Result result = terminal.wait();
  EXPECT_THAT(result, ExitsWith(5));
  EXPECT_THAT(result.out, HasSubstr("got more"));
}

TEST_P(Entry, HasJobControlInALoginShell) {
  const Terminal terminal = ada.terminal(enter());
  terminal.enter("sh -c 'echo ready-$((1+1)); read line; echo got-$line'");
  ASSERT_TRUE(terminal.shows("ready-2"));
  terminal.press("C-z");
  ASSERT_TRUE(terminal.shows("Stopped"));
  terminal.enter("fg");
  terminal.enter("it");
  ASSERT_TRUE(terminal.shows("got-it"));
  terminal.enter("exit 3");
  EXPECT_THAT(terminal.wait(), ExitsWith(3));
}

TEST_P(Entry, RestoresTheTerminalsModes) {
  const Terminal terminal =
      ada.terminal(bash("stty intr ^G; before=$(stty -g); " + typed("stty -a; stty raw -echo") +
                        "; test $before = $(stty -g)"));
  EXPECT_THAT(terminal.wait(), Prints("intr = ^G"));
}

TEST_P(Entry, CopesWithAnUnknownTerminalType) {
  const Terminal terminal =
      ada.terminal(concat({"env", "TERM=no-such-terminal"}, enter("echo colours=$(tput colors)")));
  EXPECT_THAT(terminal.wait(), Prints("colours=256"));
}

TEST_P(Entry, TmuxSurvivesTheLoginUntilDestroy) {
  ASSERT_THAT(ada.terminal(enter("tmux new-session -d 'echo kept-going; sleep 987'")).wait(),
              Succeeds());
  EXPECT_TRUE(eventually(
      [&] {
        return ada.agentuser({"status", agent.name()});
      },
      Prints("sleep 987")));
  const Terminal attached = ada.terminal(enter("tmux attach"));
  ASSERT_TRUE(attached.shows("kept-going"));

  const Arguments find{"pgrep", "--uid", std::to_string(agent.uid()), "tmux"};
  EXPECT_THAT(root().run(find), Succeeds());
  ASSERT_THAT(ada.agentuser({"destroy", agent.name()}), Succeeds());
  EXPECT_THAT(root().run(find), ExitsWith(1));
  EXPECT_FALSE(attached.wait().timed_out);
}

INSTANTIATE_TEST_SUITE_P(By, Entry, testing::Values("run", "ssh"),
                         [](const auto& way) { return way.param; });

}  // namespace
}  // namespace agentuser::lab
