// The Host blocks of `ssh-config`, as docs/remote.md has an editor and another computer use them.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

TEST(SshConfig, ServesAnEditorThatReadsNoOtherSettings) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj");
  ada.sh("agentuser ssh-config >~/editor.conf", {.cwd = agent.project()}).check();
  const std::string ssh = "ssh -F editor.conf -T agent-myproj";
  // Editors send a script that unpacks and starts their server, and reach that by a SOCKS tunnel.
  EXPECT_THAT(ada.sh("echo 'id -un; pwd' | " + ssh),
              PrintsExactly("agent-myproj\n" + agent.project().string() + "\n"));
  const Process tunnel =
      serve(ada, 1080, bash("exec " + ssh + " -D 1080 python3 -m http.server -b 127.0.0.1 8123"));
  ada.write(agent.project() / "page", "served inside");
  EXPECT_TRUE(eventually([&] {
    return ada.run({"curl", "-s", "--socks5", "localhost:1080", "127.0.0.1:8123/page"}).out ==
           "served inside";
  }));
}

TEST(SshConfig, ReachesTheAgentAndItsServerFromAnotherComputer) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj");
  ada.write(agent.project() / "page", "served inside");
  const Process server = agent.start({"python3", "-m", "http.server", "-b", "127.0.0.1", "8124"});
  ASSERT_TRUE(eventually([&] { return !agent.status().at("ports").empty(); }));

  const Workstation laptop("laptop");
  laptop.sh("useradd --create-home ada").check();
  ada.write(
      ".ssh/authorized_keys",
      laptop
          .sh_as("ada",
                 "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cat ~/.ssh/id_ed25519.pub")
          .text());
  const std::string address =
      root().sh("ip -json route get " + laptop.address() + " | jq -r '.[0].prefsrc'").text();
  const std::string blocks = "ssh -o StrictHostKeyChecking=accept-new ada@" + address +
                             " agentuser ssh-config myproj >>~/.ssh/config\n";
  ASSERT_THAT(laptop.sh_as("ada", blocks + "sed -n 's/^# *scp/scp/p' ~/.ssh/config | sh"),
              Succeeds());

  EXPECT_THAT(laptop.sh_as("ada", "curl -sS localhost:8124/page"), FailsWith("connect"));
  EXPECT_THAT(
      laptop.sh_as("ada",
                   R"(ssh -f -o ExitOnForwardFailure=yes agent-myproj.workstation sleep 20 &>log
                                     curl -sS localhost:8124/page)"),
      PrintsExactly("served inside"));
  EXPECT_THAT(laptop.sh_as("ada", "ssh agent-myproj.workstation id -un"),
              PrintsExactly("agent-myproj\n"));
  EXPECT_THAT(
      laptop.sh_as("ada", "ssh -i ~/.ssh/agentuser_workstation agent-myproj@" + address + " true"),
      FailsWith("Permission denied"));
}

}  // namespace
}  // namespace agentuser::lab
