// Everyday hand-overs between the owner and the agent, each way round.
#include <functional>
#include <thread>

#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

class SideBySide : public EitherMode {
 protected:
  using Side = std::function<Result(const std::string&)>;

  /// One side runs `make` in a new directory. Once it has access, the other runs `use`.
  void each_way(const Agent& agent, const std::string& make, const std::string& use) const {
    const Side inside = [&](const std::string& script) { return agent.sh(script); };
    const Side outside = [&](const std::string& script) { return owner(script); };
    for (const auto& sides : {std::pair(inside, outside), std::pair(outside, inside)}) {
      ASSERT_THAT(sides.first("mkdir work; cd work\n" + make), Succeeds());
      ASSERT_TRUE(eventually([&] { return sides.second(kUnusable); }, PrintsExactly("")));
      ASSERT_THAT(sides.second("cd work\n" + use + "\ncd ..; rm -r work"), Succeeds());
    }
  }

  static constexpr auto kUnusable = "find work ! -type l -perm -u+w ! '(' -readable -writable ')'";
};
IN_BOTH_MODES(SideBySide);

TEST_P(SideBySide, TemporaryFilesCanBeUsedByTheOther) {
  owner("git init -q").check();
  each_way(create(),
           "t=$(mktemp -p .); echo one >$t; mv $t saved\n"
           "d=$(mktemp -d -p .); echo two >$(mktemp -p $d); mv $d made",
           "cat saved made/*; echo more | tee -a saved made/*; git add .; git rm -rqf --cached .");
}

TEST_P(SideBySide, FilesBroughtInCanBeEditedAndRemoved) {
  each_way(
      create(),
      "from=$(mktemp -d -p ~); mkdir -p $from/tree/deep; echo x | tee $from/{f,g,tree/deep/h}\n"
      "cp $from/f copied; cp -p $from/f preserved; cp -a $from/tree archived\n"
      "tar -c -C $from tree | tar -x; mv $from/g moved; mv $from/tree moved-tree\n"
      "install -d -m 755 installed; touch installed/f plain; chmod 644 plain",
      "find . -type f | while read -r f; do echo more >>$f; done; touch installed/new");
}

TEST_P(SideBySide, BuildsCanBeRepeatedByTheOther) {
  ada.install_node();
  owner(R"(mkdir ~/dep; echo '{"name":"dep","version":"1.0.0"}' >~/dep/package.json
           touch ~/dep/.envrc; tar -czf dep.tgz -C ~ dep)")
      .check();
  const std::string build =
      "make -B; npm ci --offline --no-audit; test -f node_modules/dep/package.json\n"
      "venv/bin/python -c 'import sys, sysconfig; open(sysconfig.get_path(\"purelib\") + "
      "\"/m.py\", \"a\"); import m'";
  each_way(create(),
           "printf 'out:\\n\\techo built >out\\n' >Makefile; echo {} >package.json\n"
           "npm install --offline --no-audit ../dep.tgz; python3 -m venv --without-pip venv\n" +
               build,
           build);
}

TEST_P(SideBySide, WhatNeedsOwnershipWorksForTheOther) {
  const std::string make =
      "mkdir work; cd work; echo : >script; git init -q repo; git -C repo commit -qm1 "
      "--allow-empty\n"
      "printf 'cmake_minimum_required(VERSION 3.10)\\nproject(p NONE)\\n"
      "configure_file(script out)\\n' >CMakeLists.txt; cmake -S . -B build\n"
      "python3 -m venv --without-pip venv; mkdir fixed; touch fixed/f; chmod 555 fixed";
  const std::string use =
      "cd work; chmod +x script; touch -d 2020-01-01 script; echo : >>script; cmake -S . -B build\n"
      "python3 -m venv --without-pip venv; git -C repo log; cd ..; chmod -R u+w work; rm -rf work";
  owner("git init -q").check();
  const Agent agent = create();
  agent.sh(make).check();
  EXPECT_THAT(owner(use), Succeeds());
  owner(make).check();
  EXPECT_THAT(agent.sh(use), Succeeds());
}

TEST_P(SideBySide, TheOwnersKeyStaysUsableAndUnreadable) {
  owner("ssh-keygen -q -N '' -t ed25519 -f id_deploy").check();
  const Agent agent = create();
  EXPECT_THAT(agent.run({"cat", "id_deploy.pub"}), Prints("ssh-ed25519"));
  EXPECT_THAT(agent.run({"cat", "id_deploy"}), FailsWith("Permission denied"));
  EXPECT_THAT(agent.run({"rm", "-f", "id_deploy"}), FailsWith("busy"));

  owner("mkdir later; ssh-keygen -q -N '' -t ed25519 -f later/id_new").check();
  EXPECT_TRUE(eventually(said(agent, "warnings"), HasSubstr("hidden: id_deploy, later/id_new")));
  EXPECT_THAT(agent.run({"cat", "later/id_new"}), FailsWith("Permission denied"));
  EXPECT_THAT(owner("ssh-keygen -y -f id_deploy; ssh-keygen -y -f later/id_new"), Succeeds());
}

TEST_P(SideBySide, AReadableKeyIsNamedAndASourceFileIsNot) {
  owner(
      "ssh-keygen -q -N '' -t ed25519 -f id_open; chmod 644 id_open; touch id_putty.ppk "
      "id_mapping.cpp")
      .check();
  const Agent agent = create();
  EXPECT_THAT(said(agent, "warnings")(),
              testing::AllOf(HasSubstr("id_open"), HasSubstr("id_putty.ppk"),
                             testing::Not(HasSubstr("id_mapping"))));
}

TEST_P(SideBySide, TheAgentKeepsItsOwnKeysAndSockets) {
  const Agent agent = create();
  agent.sh("ssh-keygen -q -N '' -t ed25519 -f id_test; mkfifo pipe; touch .envrc").check();
  EXPECT_TRUE(eventually(said(agent, "flagged"), HasSubstr(".envrc")));
  ada.agentuser({"sync", "site"}).check();
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.sh("cat id_test; test -p pipe; rm id_test pipe .envrc"), Prints("PRIVATE KEY"));
}

TEST_P(SideBySide, TheOwnersSocketIsOutOfReach) {
  const auto server = ada.start({"socat", "UNIX-LISTEN:app.sock,fork,mode=777", "EXEC:echo hello"},
                                {.cwd = project});
  const std::string probe = "socat -u UNIX-CONNECT:app.sock -";
  ASSERT_TRUE(eventually([&] { return owner(probe); }, Prints("hello")));
  const Agent agent = create();
  EXPECT_THAT(agent.sh(probe), FailsWith("connect"));
  EXPECT_THAT(said(agent, "warnings")(), HasSubstr("not shared: app.sock"));
}

TEST_P(SideBySide, LinksDoNotCarryChangesOutside) {
  owner(
      "mkdir ~/out; echo kept | tee ~/out/{hard,soft}; ln ~/out/hard; ln -s ~/out/soft; ln -s "
      "~/out")
      .check();
  const std::string before = permissions_under(ada.home() / "out");
  const Agent agent = create();
  EXPECT_THAT(agent.sh("echo x >>hard"),
              FailsWith(mapped() ? "Read-only file system" : "Permission denied"));
  EXPECT_THAT(agent.sh("chmod 777 hard"),
              FailsWith(mapped() ? "Read-only file system" : "Operation not permitted"));
  EXPECT_THAT(agent.sh("echo x >>soft"), FailsWith("No such file or directory"));
  EXPECT_THAT(agent.sh("touch out/new"), FailsWith("No such file or directory"));
  EXPECT_THAT(said(agent, "warnings")(), HasSubstr("hard link outside"));
  EXPECT_EQ(permissions_under(ada.home() / "out"), before);
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_EQ(permissions_under(ada.home() / "out"), before);
  EXPECT_THAT(owner("cat hard soft"), PrintsExactly("kept\nkept\n"));
}

TEST_P(SideBySide, AProjectBehindASymlinkIsSharedAtItsRealPath) {
  owner("ln -s src/site ~/link").check();
  try_create({(ada.home() / "link").string()}).check();
  EXPECT_THAT(Agent(ada, "site", project).sh("touch made; pwd"), Prints(project));
}

TEST_P(SideBySide, AMovedProjectIsNamedAndStillReturned) {
  const Agent agent = create();
  agent.sh("mkdir made; touch made/file").check();
  ada.agentuser({"stop", "site"}).check();
  const fs::path moved = ada.home() / "renamed/site";
  ada.sh("mv src renamed").check();
  EXPECT_THAT(agent.run({"true"}), FailsWith("was moved to " + moved.string()));
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
  EXPECT_THAT(ada.sh("find . ! -user ada; getfacl -Rs .", {.cwd = moved}), PrintsExactly(""));
}

TEST_P(SideBySide, ADeletedProjectIsNamedAndCanComeBack) {
  const Agent agent = create();
  ada.sh("rm -r src/site").check();
  EXPECT_THAT(agent.run({"true"}), FailsWith("was deleted"));
  ada.write(project / "again", "");
  EXPECT_TRUE(eventually([&] { return agent.sh("echo x >>again"); }, Succeeds()));
  ada.sh("rm -r src").check();
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
}

using Keeper = Project;

TEST_F(Keeper, CatchesUpAfterMoreEventsThanAQueueHolds) {
  const Agent agent = ada.create("site");
  agent.run({"true"}).check();
  const std::string unit = "agentuser-keeper-" + std::to_string(agent.uid());
  {
    const Change paused("systemctl kill -s STOP " + unit, "systemctl kill -s CONT " + unit);
    agent.sh("seq 17000 | xargs touch; chmod 600 *").check();
  }
  EXPECT_TRUE(
      eventually([&] { return owner("find . ! -writable | wc -l"); }, PrintsExactly("0\n"), 120s));
}

TEST_F(Keeper, SleepsWhenNothingChanges) {
  const Agent agent = ada.create("site");
  agent.sh("mktemp -p .").check();
  const std::string switches =
      "for p in $(cat /sys/fs/cgroup$(systemctl show -P ControlGroup agentuser-keeper-" +
      std::to_string(agent.uid()) + ")/cgroup.procs); do grep ctxt /proc/$p/status; done";
  EXPECT_TRUE(eventually([&] {
    const std::string before = root().sh(switches).text();
    std::this_thread::sleep_for(1s);
    return !before.empty() && root().sh(switches).text() == before;
  }));
}

TEST_F(Keeper, ComesBackAfterAKillAndNamesWhatItCannotShare) {
  const Agent agent = ada.create("site");
  agent.run({"true"}).check();
  root().sh("systemctl kill -s KILL agentuser-keeper-" + std::to_string(agent.uid())).check();
  agent.sh("install -m 600 /dev/null private").check();
  root().sh("touch /home/roots; mv /home/roots .", {.cwd = project}).check();
  EXPECT_TRUE(eventually([&] { return owner("echo x >>private"); }, Succeeds()));
  EXPECT_TRUE(
      eventually(said(agent, "warnings"), HasSubstr("other people's files are not shared: roots")));
}

TEST_F(Keeper, ComesBackHoweverOftenItIsKilled) {
  const Agent agent = ada.create("site", {"--hide", "*.private"});
  agent.run({"true"}).check();
  const std::string unit = "agentuser-keeper-" + std::to_string(agent.uid());
  const auto show = [&](const char* property) {
    return root().run({"systemctl", "show", "-P", property, unit}).text();
  };
  // By default, systemd gives up after five starts in ten seconds.
  for (int kills = 1; kills <= 7; ++kills) {
    root().run({"systemctl", "kill", "-s", "KILL", unit}).check();
    ASSERT_TRUE(eventually([&] {
      return show("NRestarts") == std::to_string(kills) && show("SubState") == "running";
    })) << "after kill "
        << kills;
  }
  owner("echo text | tee new.private new.public").check();
  EXPECT_TRUE(
      eventually([&] { return agent.sh("cat new.private"); }, FailsWith("Permission denied")));
  EXPECT_THAT(agent.sh("cat new.public"), Prints("text"));
  EXPECT_EQ(agent.status().at("enforced").at("hide"), true);
}

TEST_F(Keeper, GivesNoAccessToASecretThatItHasNoCoverLeftFor) {
  owner("mkdir keys; umask 077; touch keys/{1..1000}.key").check();
  const Agent agent = ada.create("site");
  // Once this file is reported, the first walk is over and has used up the covers.
  agent.sh("touch .envrc").check();
  ASSERT_TRUE(eventually(said(agent, "flagged"), HasSubstr(".envrc")));

  owner("mkdir ~/late; umask 077; echo text | tee ~/late/{.env,notes}; mv ~/late .").check();
  ASSERT_TRUE(eventually(said(agent, "warnings"),
                         HasSubstr("could not be hidden or protected: late/.env")));
  EXPECT_TRUE(eventually([&] { return agent.sh("cat late/notes"); }, Prints("text")));
  EXPECT_THAT(agent.sh("cat late/.env"), FailsWith("Permission denied"));

  // A sync looks through the tree afresh, and repairs every entry that it finds missing.
  ada.agentuser({"sync", "site"}).check();
  EXPECT_THAT(agent.sh("cat late/notes"), Prints("text"));
  EXPECT_THAT(agent.sh("cat late/.env"), FailsWith("Permission denied"));
}

}  // namespace
}  // namespace agentuser::lab
