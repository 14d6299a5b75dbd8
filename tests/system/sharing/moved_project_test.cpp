// A project that is moved, replaced or deleted under its agent.
#include <nlohmann/json.hpp>

#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Moving : public Project {
 protected:
  void SetUp() override {
    ada.sh("git init -q origin; cd origin; echo text >file; git add .; git commit -qm first")
        .check();
    clone_to(project);
  }

  /// The checkout gets a private file, a hook of the owner's, and a file that holds `label`.
  void clone_to(const fs::path& path, const std::string& label = "first") const {
    ada.run({"git", "clone", "-q", "origin", path}).check();
    ada.write(path / ".env", "TOKEN=private", 0600);
    ada.write(path / ".git/hooks/pre-commit", "#!/bin/sh\n", 0755);
    ada.write(path / "label", label);
  }

  Result move_to(const fs::path& path, const Arguments& flags = {}) const {
    return ada.agentuser(concat({"modify", "site", "--project", path}, flags));
  }

  void expect_released(const fs::path& path) const {
    EXPECT_THAT(ada.sh("find . ! -user ada; getfacl -Rs .", {.cwd = path}), PrintsExactly(""));
  }

  fs::path elsewhere = ada.home() / "src/shop";
};

class MovingInEachMode : public Moving, public testing::WithParamInterface<std::string> {
 protected:
  Agent create(const Arguments& flags = {}) const {
    return ada.create("site", concat({"--share", GetParam(), "--network", "none"}, flags));
  }

  /// Expects the very next login to find `path` shared and guarded.
  void expect_works_in(const fs::path& path, const std::string& label) const {
    const Agent agent(ada, "site", path);
    // In `review` the agent may change its own copy of these, and `apply` holds the change back.
    const std::string guarded = GetParam() == "review" ? "" : " .git/config .git/hooks/pre-commit";
    const Result probe =
        agent.run({"sh", "-c",
                   "pwd; cat label; cat .env; echo more | tee -a file" + guarded + " >/dev/null"});
    EXPECT_EQ(probe.out, path.string() + "\n" + label) << probe;
    EXPECT_THAT(probe.err, HasSubstr(".env: Permission denied"));
    if (GetParam() == "review") ada.agentuser({"apply", "site", "file"}).check();
    EXPECT_THAT(ada.sh("cat .env file", {.cwd = path}), Prints("TOKEN=privatetext\nmore"));
    EXPECT_EQ(ada.read(path / ".git/hooks/pre-commit"), "#!/bin/sh\n");
    EXPECT_THAT(ada.read(path / ".git/config"), Not(HasSubstr("more")));
    EXPECT_EQ(agent.status().at("flagged"), Json::array());
  }

  /// Leaves a file of the agent's in the project.
  void make_file(const Agent& agent) const {
    agent.sh("touch made; echo kept >~/note").check();
    if (GetParam() == "review") ada.agentuser({"apply", "site"}).check();
    agent.run({"true"}).check();
  }
};

INSTANTIATE_TEST_SUITE_P(, MovingInEachMode, testing::Values("acl", "mapped", "review"),
                         [](const auto& each) { return each.param; });

TEST_P(MovingInEachMode, ALoginFollowsAReplacedProject) {
  const Agent agent = create();
  make_file(agent);
  for (const std::string state : {"idle", "stopped"}) {
    SCOPED_TRACE(state);
    if (state == "stopped") ada.agentuser({"stop", "site"}).check();
    fs::rename(project, ada.home() / state);
    clone_to(project, state);
    expect_works_in(project, state);
    expect_released(ada.home() / state);
  }
  EXPECT_THAT(agent.log().dump(), HasSubstr("because it was replaced"));
  ada.agentuser({"destroy", "site"}).check();
  expect_released(project);
}

TEST_P(MovingInEachMode, ALoginFollowsAProjectThatWasDeletedAndClonedAgain) {
  const Agent agent = create();
  make_file(agent);
  ada.run({"rm", "-rf", project}).check();
  EXPECT_THAT(ada.agentuser({"run", "site", "--", "true"}), FailsWith("was deleted"));
  clone_to(project, "second");
  EXPECT_THAT(agent.ssh({"cat", project / "label"}), Prints("second"));
  expect_works_in(project, "second");
}

TEST_P(MovingInEachMode, ABusySandboxRefusesLoginsUntilItsProcessesEnd) {
  const fs::path data = ada.mkdir("data");
  const Agent agent = create({"--writable", data});
  Process busy = agent.start(bash("echo started; sleep 1000"));
  busy.wait_for_output("started");
  EXPECT_THAT(agent.run({"true"}), Succeeds());
  ada.sh("mv data data.old; mkdir data").check();
  const auto refused =
      AllOf(FailsWith(data.string() + " was replaced"), FailsWith("agentuser stop site"));
  EXPECT_THAT(agent.run({"true"}), refused);
  EXPECT_THAT(agent.ssh({"true"}), refused);
  EXPECT_TRUE(busy.running());

  busy.kill(SIGTERM);
  busy.wait();
  EXPECT_TRUE(eventually([&] { return agent.run({"touch", data / "made"}); }, Succeeds()));
  EXPECT_TRUE(fs::exists(data / "made"));
  expect_released(ada.home() / "data.old");
}

TEST_P(MovingInEachMode, ModifyFollowsARenameAndKeepsHomeSecretsAndSettings) {
  ada.write(project / "notes", "mine");
  const Agent agent = create({"--hide", project / "notes", "--set", "env.COLOUR=green"});
  ada.agentuser({"secret", "set", "site", "SHOP_TOKEN"}, {.input = "token"}).check();
  make_file(agent);
  fs::rename(project, elsewhere);
  const Agent moved(ada, "site", elsewhere);
  EXPECT_THAT(move_to(elsewhere, {"--dry-run"}), Prints("src/shop"));
  EXPECT_THAT(moved.run({"true"}),
              FailsWith("try: agentuser modify site --project " + elsewhere.string()));

  ASSERT_THAT(move_to(elsewhere), Succeeds());
  expect_works_in(elsewhere, "first");
  EXPECT_THAT(moved.sh("cat ~/note; echo $SHOP_TOKEN $COLOUR"), Prints("kept\ntoken green"));
  EXPECT_THAT(moved.run({"cat", "notes"}), FailsWith("Permission denied"));
  EXPECT_THAT(moved.status().dump(), Not(HasSubstr(project)));
  ada.agentuser({"destroy", "site"}).check();
  expect_released(elsewhere);
}

TEST_P(MovingInEachMode, ModifyFollowsAMoveToAnotherFilesystem) {
  const Change disk("install -d -o ada /srv/ada", "rm -rf /srv/ada");
  const Agent agent = create();
  agent.run({"touch", "made"}).check();
  ada.sh("cp -a src/site /srv/ada/site; rm -rf src/site").check();
  ASSERT_THAT(move_to("/srv/ada/site"), Succeeds());
  expect_works_in("/srv/ada/site", "first");
  EXPECT_THAT(Agent(ada, "site", "/srv/ada/site").run({"ls"}), Prints("made"));
  ada.agentuser({"destroy", "site", "--force"}).check();
  expect_released("/srv/ada/site");
}

TEST_P(MovingInEachMode, ModifyReleasesTheOldProjectForADifferentOne) {
  const Agent agent = create();
  make_file(agent);
  clone_to(elsewhere, "second");
  EXPECT_THAT(agent.run({"ls", project}), Prints("made"));
  ASSERT_THAT(move_to(elsewhere), Succeeds());
  expect_released(project);
  expect_works_in(elsewhere, "second");
  EXPECT_THAT(agent.run({"ls", project}), FailsWith("No such file or directory"));
}

TEST_F(Moving, UnreviewedChangesFollowARenameAndRefuseAnotherDirectory) {
  const Agent agent = ada.create("site", {"--share", "review"});
  agent.sh("echo more >>file").check();
  clone_to(elsewhere, "second");
  EXPECT_THAT(move_to(elsewhere), FailsWith("neither applied nor discarded"));

  const fs::path old = ada.home() / "src/old";
  fs::rename(project, old);
  fs::rename(elsewhere, project);
  EXPECT_THAT(agent.run({"true"}), AllOf(FailsWith("they belong to " + old.string()),
                                         FailsWith("modify site --project " + old.string())));
  EXPECT_THAT(move_to(old), Succeeds());
  EXPECT_THAT(ada.agentuser({"apply", "site"}), Succeeds());
  EXPECT_EQ(ada.read(old / "file"), "text\nmore\n");
  EXPECT_THAT(move_to(project), Succeeds());
  EXPECT_THAT(agent.run({"cat", "label", "file"}), PrintsExactly("secondtext\n"));
}

TEST_F(Moving, ModifyAppliesTheChecksOfCreateAndOnlyForTheOwner) {
  const Agent agent = ada.create("site");
  const Agent other = ada.create("other");
  clone_to(elsewhere);
  EXPECT_THAT(move_to(other.project()), FailsWith("which agent other can write"));
  EXPECT_THAT(move_to(ada.home()), FailsWith("it is a home directory"));
  EXPECT_THAT(move_to("absent"), FailsWith("it does not exist"));
  EXPECT_THAT(root().agentuser({"modify", "site", "--project", elsewhere}),
              FailsWith("only an agent's owner can change its project"));
  const Change policy(
      "mkdir -p /etc/agentuser/policy.d; printf '[ceiling]\\nproject_roots = [\"/home/ada/src\"]' "
      ">/etc/agentuser/policy.d/roots.toml",
      "rm /etc/agentuser/policy.d/roots.toml");
  EXPECT_THAT(move_to("origin"), FailsWith("it is outside /home/ada/src"));
  EXPECT_THAT(agent.run({"pwd"}), Prints(project));
  EXPECT_THAT(move_to(elsewhere), Succeeds());
}

TEST_F(Moving, OnlyModifySharesTheGitDirectoryOfANewWorktree) {
  const Agent agent = ada.create("site");
  ada.sh("rm -rf src/site; git -C origin worktree add -q ../src/site").check();
  EXPECT_THAT(agent.run({"true"}), FailsWith("would share further paths"));
  ASSERT_THAT(move_to(project), Succeeds());
  EXPECT_THAT(agent.sh("git commit --allow-empty -m second"), Succeeds());

  clone_to(elsewhere);
  ASSERT_THAT(move_to(elsewhere), Succeeds());
  expect_released(ada.home() / "origin");
}

TEST_F(Moving, ALoginDoesNotFollowASymlinkOrThawTheAgent) {
  const Agent agent = ada.create("site");
  agent.run({"true"}).check();
  ada.sh("mv src/site src/shop; ln -s ../origin src/site").check();
  EXPECT_THAT(agent.ssh({"true"}), FailsWith("was moved to " + elsewhere.string()));
  ada.sh("rm src/site; mkdir src/site; agentuser freeze site").check();
  EXPECT_THAT(agent.ssh({"true"}), FailsWith("is frozen"));
  ada.agentuser({"thaw", "site"}).check();
  EXPECT_THAT(agent.ssh({"true"}), Succeeds());
}

TEST_F(Moving, AWarmLoginNeedsNoKeeperJobWhileTheProjectIsInPlace) {
  const Agent agent = ada.create("site");
  agent.run({"true"}).check();
  const std::string keeper = "/usr/libexec/agentuser/agentuser-keeper";
  const Change missing("mv " + keeper + "{,.away}", "mv " + keeper + "{.away,}");
  EXPECT_THAT(agent.ssh({"true"}), Succeeds());
  ada.sh("mv src/site src/shop; mkdir src/site").check();
  EXPECT_THAT(agent.ssh({"true"}), FailsWith("agentuser-keeper"));
}

TEST_F(Moving, AFailedMoveIsUndoneAndCanBeRepeated) {
  const Agent agent = ada.create("site", {"--hide", "*.big"});
  ada.sh("mkdir src/shop; touch src/shop/{1..1100}.big").check();
  EXPECT_THAT(move_to(elsewhere), FailsWith("more than 1,000 files"));
  expect_released(elsewhere);
  EXPECT_THAT(agent.sh("pwd; echo more >>file"), Prints(project));

  // After a rename there is no old project to go back to.
  ada.sh("mv src/site src/renamed; mv src/shop/*.big src/renamed").check();
  EXPECT_THAT(move_to("src/renamed"), FailsWith("more than 1,000 files"));
  ada.sh("rm src/renamed/*.big").check();
  ASSERT_THAT(move_to("src/renamed"), Succeeds());
  expect_released(elsewhere);
  EXPECT_THAT(ada.agentuser({"run", "site", "--", "pwd"}), Prints("src/renamed"));
}

TEST_F(Moving, AMoveIsFinishedAfterACrash) {
  ada.create("site");
  fs::path from = project;
  for (const std::string step : {"recorded", "handed-back", "released", "admitted"}) {
    SCOPED_TRACE(step);
    const fs::path to = ada.home() / "src" / step;
    clone_to(to, step);
    root().write("/run/agentuser/failpoint-" + step, "");
    EXPECT_THAT(move_to(to), FailsWith("agentuserd stopped before it answered"));
    const auto probe = [&] { return Agent(ada, "site", to).sh("touch made; cat label"); };
    ASSERT_TRUE(eventually(probe, Prints(step)));
    expect_released(std::exchange(from, to));
  }
}

}  // namespace
}  // namespace agentuser::lab
