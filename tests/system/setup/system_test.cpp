// Installed programs find their parts of /etc and /var/lib, and nothing about the workstation.
#include "setup_lab.h"

namespace agentuser::lab {
namespace {

using SystemView = OwnersSetup;

TEST_F(SystemView, LetsMatplotlibPhpAndLatexWork) {
  ada.write(project / "paper.tex", R"(\documentclass{article}\begin{document}Hello\end{document})");
  const Agent agent = ada.create("myproj");
  expect_as_outside(
      agent, R"(python3 -c 'import matplotlib.pyplot as p; p.plot([1, 2]); p.savefig("a.png")'
                              file -b a.png; rm a.png)");
  expect_as_outside(agent, "php -m; php -r 'session_start(); echo ctype_digit(\"1\");'");
  expect_as_outside(agent, "pdflatex -halt-on-error paper.tex | grep -o 'paper.pdf (1 page'");
}

TEST_F(SystemView, TellsTheTruthAboutPackages) {
  expect_as_outside(ada.create("myproj"),
                    "dpkg-query -W libc6-dev; dpkg -S /usr/bin/gcc; dpkg -l | wc -l");
}

TEST_F(SystemView, NamesNeitherTheWorkstationNorAnotherPerson) {
  const Person grace("ghopper");
  const Change files(
      R"(cd /etc/php; echo 'mail = ghopper' >person.ini; echo 'host = workstation' >host.ini
                        echo 'closed' >closed.ini; chmod 640 closed.ini; echo plain >plain.ini)",
      "rm /etc/php/{person,host,closed,plain}.ini");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("cd /etc/php; ls *.ini"), PrintsExactly("plain.ini\n"));
  EXPECT_THAT(left_out(), AllOf(HasSubstr("/etc/php/person.ini"), HasSubstr("[system] expose")));
  const std::string search = "grep -rlsw -e ghopper -e " +
                             root().run({"cat", "/etc/machine-id"}).text() +
                             " /etc /var/lib || true";
  EXPECT_THAT(ada.sh(search), Prints("/etc/passwd"));
  EXPECT_THAT(agent.sh(search), PrintsExactly(""));
  for (const char* path : {"/etc/ssh/sshd_config", "/etc/fstab", "/etc/apt/apt.conf.d",
                           "/etc/pam.d", "/etc/postgresql", "/var/lib/systemd", "/etc/agentuser"}) {
    EXPECT_THAT(ada.run({"ls", path}), Succeeds());
    EXPECT_THAT(agent.run({"ls", path}), FailsWith("No such file"));
  }
}

TEST_F(SystemView, HasWhatThePolicyExposesUntilThatIsWithdrawn) {
  const Change site(
      "mkdir /etc/site; cd /etc/site; echo licence >open; echo hunter2 >closed; chown ada closed; "
      "chmod 600 closed",
      "rm -rf /etc/site /etc/agentuser/policy.d/site.toml");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.run({"cat", "/etc/site/open"}), FailsWith("No such file"));
  root().write("/etc/agentuser/policy.d/site.toml", "[system]\nexpose = ['/etc/site']\n");
  stop();
  EXPECT_THAT(agent.run({"cat", "/etc/site/open"}), PrintsExactly("licence\n"));
  EXPECT_THAT(agent.run({"touch", "/etc/site/new"}), FailsWith("Read-only"));
  EXPECT_THAT(ada.run({"cat", "/etc/site/closed"}), Prints("hunter2"));
  EXPECT_THAT(agent.run({"cat", "/etc/site/closed"}), FailsWith("Permission denied"));
  root().run({"rm", "/etc/agentuser/policy.d/site.toml"}).check();
  EXPECT_TRUE(eventually([&] { return agent.status().at("state") == "stopped"; }));
  EXPECT_THAT(agent.run({"cat", "/etc/site/open"}), FailsWith("No such file"));
}

TEST_F(SystemView, FollowsOnlyRootsOwnLinksOnThePolicysPaths) {
  const Change site(
      R"(mkdir -p /srv/site/1; cd /srv/site; echo one >1/file; ln -s 1 current; chown -h ada current
                       printf '[system]\nexpose = ["/srv/site/current"]\n' >/etc/agentuser/policy.d/site.toml)",
      "rm -rf /srv/site /etc/agentuser/policy.d/site.toml");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.run({"cat", "/srv/site/1/file"}), FailsWith("No such file"));
  EXPECT_THAT(left_out(), HasSubstr("/srv/site/current"));
  root().run({"chown", "-h", "root", "/srv/site/current"}).check();
  stop();
  EXPECT_THAT(agent.run({"cat", "/srv/site/current/file"}), PrintsExactly("one\n"));
}

TEST_F(SystemView, LoginShellsReadProfileDAndKeepTheOwnersPath) {
  const Change script("echo 'export SITE=lab PATH=/usr/games:$PATH' >/etc/profile.d/site.sh",
                      "rm /etc/profile.d/site.sh");
  ada.prepend_path(ada.write("bin/python3", "#!/bin/sh\necho mine\n", 0755).parent_path());
  EXPECT_THAT(ada.create("myproj").run({"bash", "-lc", "echo $SITE ${PATH##*:}; python3"}),
              PrintsExactly("lab /usr/games\nmine\n"));
}

}  // namespace
}  // namespace agentuser::lab
