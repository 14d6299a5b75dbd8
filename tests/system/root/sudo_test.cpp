// sudo, and the services that it starts.
#include "root/layer.h"

namespace agentuser::lab {
namespace {

TEST(Sudo, WithoutRootSaysHowToTurnItOn) {
  const Person ada("ada");
  const Agent agent = ada.create("site");
  EXPECT_THAT(agent.run({"sudo", "id", "-u"}), FailsWith("agentuser modify site --root packages"));
  EXPECT_THAT(
      agent.sh("cat /proc/self/uid_map; ls /run/agentuser/lower"),
      AllOf(FailsWith("No such file"), FailsWith(root().sh("cat /proc/self/uid_map").text())));
  EXPECT_THAT(ada.agentuser({"modify", "site", "--root", "packages"}), Succeeds());
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.run({"sudo", "id", "-u"}), PrintsExactly("0\n"));
  EXPECT_THAT(audit_trail("site"), HasSubstr("sandbox.root"));
}

TEST(Sudo, PassesOnStatusesSignalsInputAndTheTerminal) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  EXPECT_THAT(agent.ssh({"sudo", "sh", "-c", "exit 7"}), ExitsWith(7));
  EXPECT_THAT(agent.run({"sudo", "cat"}, {.input = "piped"}), PrintsExactly("piped"));
  EXPECT_THAT(agent.run({"sudo", "no-such-program"}), FailsWith("command not found"));
  EXPECT_THAT(agent.sh("sudo sleep 1000 & until grep -q sleep /proc/$!/comm; do :; done; "
                       "kill $!; wait $!"),
              ExitsWith(128 + SIGTERM));

  const Terminal terminal = ada.terminal({"agentuser", "run", "site", "--", "sudo", "-i"});
  terminal.enter("echo $USER in $PWD on $(stty size); sleep 1000");
  ASSERT_TRUE(terminal.shows("root in /root on 40 120"));
  ASSERT_TRUE(eventually([] { return root().sh("pgrep -u agent-site -x sleep"); }, Succeeds()));
  terminal.press("C-c");
  terminal.enter("exit $?");
  EXPECT_THAT(terminal.wait(), ExitsWith(128 + SIGINT));
}

TEST(Sudo, ChoosesTheUserAndTheEnvironment) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  EXPECT_THAT(agent.sh("id -un; sudo id -un; sudo -u www-data id -un; sudo sudo -u '#33' id -gn;"
                       "sudo su -s /bin/sh -c whoami man; sudo sudo -u agent-site printenv USER"),
              PrintsExactly("agent-site\nroot\nwww-data\nwww-data\nman\nagent-site\n"));
  EXPECT_THAT(agent.sh("export MINE=1; for flag in -n -E MINE=2 --preserve-env=MINE; do "
                       "sudo $flag sh -c 'echo ${MINE:-none}'; done"),
              PrintsExactly("none\n1\n2\n1\n"));
  EXPECT_THAT(agent.sh("sudo mkdir /opt/app; sudo chown $USER:$USER /opt/app; stat -c %U /opt/app"),
              PrintsExactly("agent-site\n"));
  EXPECT_THAT(agent.sh("sudo -u www-data sudo true"), FailsWith("only the agent's own account"));
  EXPECT_THAT(agent.sh("sudo -u nobody-here true"), FailsWith("unknown user nobody-here"));
}

TEST(Sudo, LeavesEverydayWorkAsItIs) {
  const Person ada("ada");
  ada.write("src/site/owners", "text");
  for (const char* share : {"acl", "mapped", "review"}) {
    SCOPED_TRACE(share);
    ada.sh("cd src/site; rm -rf .git copy rooted; git init -q; git add .; git commit -qm First")
        .check();
    const Agent agent = ada.create("site", {"--root", "packages", "--share", share});
    EXPECT_THAT(
        agent.sh("cp -a owners copy; chmod +x owners; sudo touch rooted; echo more >>rooted;"
                 "sudo chown -R $(id -u):$(id -g) rooted; git add .; git commit -qm Second;"
                 "git config lab.key value; ssh -G example.org >/dev/null; git log --format=%s"),
        PrintsExactly("Second\nFirst\n"));
    ada.agentuser({"destroy", "site", "--force"}).check();
    ada.sh("chmod -x src/site/owners").check();
  }
}

TEST(Sudo, RunsPostgresqlWhosePortOnlyTheOwnerReaches) {
  const Person ada("ada");
  const Person bob("bob");
  const Agent agent = ada.create("site", {"--root", "packages"});
  ASSERT_THAT(
      agent.sh("sudo apt-get install -y postgresql && sudo systemctl enable --now postgresql && "
               "sudo -u postgres psql -c \"alter role postgres password 'word'\" "
               "-c 'create table kept as select 42'"),
      Succeeds());
  const std::string query =
      "PGPASSWORD=word psql -At -h localhost -U postgres -c 'select * from kept'";
  EXPECT_THAT(agent.sh(query), PrintsExactly("42\n"));
  EXPECT_THAT(agent.sh("sudo -u postgres createuser -s root; psql -U root -l"),
              Prints("template1"));
  // The server answers this request for TLS with one letter.
  const std::string greet = R"(exec 3<>/dev/tcp/127.0.0.1/5432; printf '\0\0\0\10\4\322\26/' >&3;)"
                            " head -c1 <&3 | grep '[SN]'";
  EXPECT_TRUE(eventually([&] { return ada.sh(greet); }, Succeeds()));
  EXPECT_THAT(bob.sh(greet), ExitsWith(1));
  EXPECT_THAT(lan().sh("nc -vz 192.168.50.10 5432"), FailsWith("Connection refused"));
  EXPECT_GE(std::stoul(root().sh("ps -o uid= $(pgrep -ox postgres)").text()), 2013265920U);

  install_on_workstation(3);
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.sh("sudo service postgresql start >&2; " + query), PrintsExactly("42\n"));
}

}  // namespace
}  // namespace agentuser::lab
