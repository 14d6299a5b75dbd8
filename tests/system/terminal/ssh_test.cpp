// The client drop-in, and the programs that are built on ssh.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

class Ssh : public testing::Test {
 protected:
  Person ada{"ada"};
  Agent agent = ada.create("remote");
};

TEST_F(Ssh, AsksForATerminalWhateverTheOwnersShell) {
  const Arguments probe{"ssh", agent.address(), "test -t 0 && echo is-$TERM || echo no-terminal"};
  for (const std::string shell : {"/bin/dash", "/usr/bin/zsh", "/usr/bin/fish"}) {
    const Arguments command = concat({"env", "SHELL=" + shell}, probe);
    EXPECT_THAT(ada.terminal(command).wait(), Prints("is-tmux")) << shell;
    EXPECT_THAT(ada.run(command), PrintsExactly("no-terminal\n")) << shell;
  }
  EXPECT_THAT(ada.terminal(bash(quote(probe) + " </dev/null")).wait(), Prints("no-terminal"));
}

TEST_F(Ssh, LeavesOtherDestinationsAlone) {
  const auto options = [this](const std::string& destination) {
    return ada.run({"ssh", "-G", destination}).text();
  };
  const Arguments others{"ada@localhost", "agent-remote@example.org", "localhost"};
  std::vector<std::string> with_drop_in;
  for (const auto& destination : others) with_drop_in.push_back(options(destination));
  const std::string ours = options(agent.address());

  const Change removed("mv /etc/ssh/ssh_config.d/agentuser.conf /root/",
                       "mv /root/agentuser.conf /etc/ssh/ssh_config.d/");
  for (std::size_t i = 0; i < others.size(); ++i) EXPECT_EQ(options(others[i]), with_drop_in[i]);
  EXPECT_NE(options(agent.address()), ours);
  EXPECT_THAT(ours, testing::HasSubstr("kexalgorithms curve25519-sha256,"));
}

TEST_F(Ssh, WorksWhenTheOwnersKeyAgentIsFull) {
  EXPECT_THAT(ada.sh("for n in 1 2 3 4 5 6 7; do ssh-keygen -q -t ed25519 -N '' -f key$n; done; "
                     "ssh-agent sh -c 'ssh-add -q key? && ssh " +
                     agent.address() + " id -un'"),
              PrintsExactly(agent.user() + "\n"));
}

TEST_F(Ssh, ModifyReplacesALostKey) {
  ada.sh("rm .ssh/agentuser_ed25519*").check();
  EXPECT_THAT(agent.ssh({"true"}), FailsWith("Permission denied"));
  ada.agentuser({"modify", agent.name()}).check();
  EXPECT_THAT(agent.ssh({"true"}), Succeeds());
}

TEST_F(Ssh, CopiesFilesBothWaysConfined) {
  const auto secret = ada.write("private.txt", "mine");
  ada.write("note.txt", "a\r\nb\n");
  const std::string there = agent.address() + ":" + agent.project().string() + "/";
  for (const std::string copy : {"scp -q", "scp -qO", "rsync -a"}) {
    EXPECT_THAT(ada.sh(copy + " note.txt " + there + "copy; " + copy + " " + there +
                       "copy back; cmp note.txt back; rm back src/remote/copy"),
                PrintsExactly(""))
        << copy;
    EXPECT_THAT(ada.sh(copy + " " + agent.address() + ":" + secret.string() + " back"),
                FailsWith("No such file"))
        << copy;
  }
  const Arguments sftp{"sftp", "-b", "-", agent.address()};
  EXPECT_THAT(ada.run(sftp, {.input = "put note.txt\n"}), Succeeds());
  EXPECT_EQ(ada.read(agent.project() / "note.txt"), "a\r\nb\n");
  EXPECT_THAT(ada.run(sftp, {.input = "get " + secret.string() + " back\n"}),
              FailsWith("not found"));
}

TEST_F(Ssh, RunsAScriptFromStdinWithAForwardAsEditorsDo) {
  ada.write(agent.project() / "page", "from inside");
  const Process editor = ada.start(
      {"ssh", "-T", "-L", "18765:127.0.0.1:8765", agent.address()},
      {.input = "echo started\nexec python3 -m http.server --bind 127.0.0.1 8765 &>/dev/null\n"});
  EXPECT_TRUE(eventually(
      [&] {
        return ada.run({"curl", "-sf", "http://127.0.0.1:18765/page"});
      },
      PrintsExactly("from inside")));
  EXPECT_EQ(editor.so_far().out, "started\n");
}

}  // namespace
}  // namespace agentuser::lab
