// A layer's ids, sources and policy, from `create` to `destroy`.
#include "root/layer.h"

namespace agentuser::lab {
namespace {

/// What the workstation calls www-data's uid, 33, in that agent's layer.
id_t private_id(const Agent& agent) {
  agent.sh("sudo install -o www-data /dev/null ~/probe").check();
  return std::stoul(
      root().sh("stat -c %u /var/lib/agentuser/homes/" + agent.name() + "/probe").text());
}

TEST(Layer, PrivateIdsAreClearOfEveryoneElses) {
  const Person ada("ada");
  const Change others(
      "echo builder:3000100:10 >>/etc/subuid; useradd -u 3065600 -K SUB_UID_COUNT=0 -N high",
      "sed -i /^builder:/d /etc/subuid; userdel high");
  const PolicyFile policy("accounts.root_id_range = '3000000-3262143'");
  EXPECT_EQ(private_id(ada.create("first", {"--root", "packages"})), 3131072U + 33);
  EXPECT_EQ(private_id(ada.create("second", {"--root", "packages"})), 3196608U + 33);
  EXPECT_THAT(ada.agentuser({"create", "third", ada.mkdir("third"), "--root", "packages"}),
              FailsWith("no 65,536 ids in a row are free"));
  EXPECT_FALSE(has_account("third"));
  policy.replace("accounts.uid_range = '3262140-3262150'");
  EXPECT_EQ(ada.create("plain").uid(), 3262144U);
}

TEST(Layer, DestroyLeavesNoFileOrProcessOfItsIds) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  const std::string id = std::to_string(private_id(agent));
  agent
      .sh("for place in ~ /usr /etc /var /tmp; do sudo install -d -m 0 -o www-data $place/closed;"
          "done; sudo -b -u www-data setsid sleep 1000 &>/dev/null")
      .check();
  const std::string search = "find /home /srv /var /run /tmp /etc -uid " + id +
                             " -ignore_readdir_race; pgrep -u " + id + " || true";
  EXPECT_THAT(root().sh(search), Prints("closed"));
  ASSERT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
  EXPECT_THAT(root().sh(search), PrintsExactly(""));
}

TEST(Layer, ResetRootMendsALayerAndKeepsTheHome) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  agent.sh("echo kept >~/notes; sudo apt-get install -y libjansson-dev; sudo rm /bin/cat").check();
  EXPECT_THAT(agent.status().at("packages").at("installed"),
              Contains(testing::Truly(
                  [](const std::string& name) { return name.starts_with("libjansson-dev"); })));
  EXPECT_THAT(agent.sh("cat ~/notes"), FailsWith("command not found"));
  root().write("/run/agentuser/failpoint-area-moved-aside", "");
  EXPECT_THAT(ada.agentuser({"modify", "site", "--reset-root"}), FailsWith("agentuserd"));
  EXPECT_THAT(agent.sh("cat ~/notes"), Prints("kept"));
  EXPECT_THAT(ada.agentuser({"modify", "site", "--reset-root"}), Prints("is gone"));
  EXPECT_THAT(agent.sh("cat ~/notes; ls /usr/include/jansson.h"),
              AllOf(FailsWith("kept"), FailsWith("No such file")));
  EXPECT_THAT(agent.status().at("packages").at("installed"), IsEmpty());
  EXPECT_THAT(audit_trail("site"), HasSubstr("reset-root"));
}

TEST(Layer, ARebuildNamesWhatNoSourceHasAndInstallsTheRest) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  ada.run({"cp", make_package("local", 1, "install -D -m 4755 /bin/true usr/bin/lab-local"),
           "src/site/local.deb"})
      .check();
  agent
      .sh("sudo apt-get install -y ./local.deb libjansson-dev; lab-local; sudo apt-mark auto "
          "libjansson-dev")
      .check();
  install_on_workstation(4);
  ada.agentuser({"stop", "site"}).check();
  const Result rebuilt = agent.sh("ls /usr/include/jansson.h; apt-mark showauto");
  EXPECT_THAT(rebuilt, Prints("libjansson-dev"));
  EXPECT_THAT(rebuilt.err, HasSubstr("not installed again: lab-local"));
  EXPECT_EQ(agent.status().at("packages").at("missing"), Json{"lab-local"});
  agent.sh("sudo apt-get install -y ./local.deb").check();
  EXPECT_THAT(agent.status().at("packages").at("missing"), IsEmpty());
}

TEST(Layer, AStartMakesTheBaseAgainOnlyAfterAChange) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  const auto base_after_start = [&] {
    ada.agentuser({"stop", "site"}).check();
    agent.sh("true").check();
    return root().sh("stat -c %y /var/lib/agentuser/agents/site/root/base.stamp").text();
  };
  const std::string first = base_after_start();
  EXPECT_EQ(base_after_start(), first);
  install_on_workstation(6);
  EXPECT_NE(base_after_start(), first);
}

TEST(Layer, APackageThatTheAgentUpgradedIsListed) {
  const Person ada("ada");
  install_on_workstation(5);
  ada.run({"install", "-D", make_package("version", 9, "true"), "src/site/newer.deb"}).check();
  const Agent agent = ada.create("site", {"--root", "packages"});
  agent.sh("sudo dpkg --install newer.deb").check();
  EXPECT_EQ(agent.status().at("packages").at("installed"), Json{"lab-version"});
}

TEST(Layer, AForkInstallsItsSourcesPackagesAndHasNoContainers) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "containers"});
  agent.sh("sudo apt-get install -y libjansson-dev").check();
  ASSERT_THAT(ada.agentuser({"fork", "site", "second"}), Succeeds());
  const Agent fork(ada, "second", agent.project());
  EXPECT_THAT(fork.sh("ls /usr/include/jansson.h"), Succeeds());
  EXPECT_EQ(fork.status().at("settings").at("sandbox").at("root"), "packages");
  EXPECT_NE(private_id(fork), private_id(agent));
}

TEST(Layer, AStartFollowsNoSymlinkOfTheAgents) {
  const Change place("install -d -m 777 /var/www/lab; mount --bind /srv /var/www/lab",
                     "umount /var/www/lab; rmdir /var/www/lab");
  const Person ada("ada");
  const Change tree("install -d -o ada /srv/shared", "rm -r /srv/shared");
  const Agent agent = ada.create("site", {"--root", "packages"});
  agent.sh("sudo rm -r /var/log; sudo ln -s /run/agentuser/empty-layer /var/log").check();
  // With a tree under /var, the directories there are mounted one by one.
  ada.agentuser({"modify", "site", "--writable", "/var/www/lab/shared"}).check();
  EXPECT_THAT(agent.sh("ls /var/log"), FailsWith("--reset-root"));
  ada.agentuser({"modify", "site", "--reset-root"}).check();
  EXPECT_THAT(agent.sh("sudo touch /var/log/file /var/www/lab/shared/file"), Succeeds());
  ada.agentuser({"destroy", "site"}).check();
}

TEST(Layer, AptSourcesAreAllowedWithoutTheirCredentials) {
  const Person ada("ada");
  const Change source(
      "cd /etc/apt; echo 'deb [trusted=yes] https://ada:hunter2@example.net/files/apt ./' "
      ">sources.list.d/lab.list; echo 'machine example.net password hunter2' >auth.conf",
      "rm /etc/apt/{sources.list.d/lab.list,auth.conf}");
  const Agent agent = ada.create("site", {"--root", "packages", "--network", "allowlist"});
  const Result updated = agent.sh("sudo apt-get update --error-on=any");
  EXPECT_THAT(updated, Prints("https://example.net/files"));
  EXPECT_THAT(updated.err, Not(HasSubstr("denied")));
  EXPECT_THAT(agent.sh("sudo grep -rs hunter2 /etc /var /run/agentuser/sandbox | wc -l || true"),
              PrintsExactly("0\n"));
  const Agent plain = ada.create("plain", {"--network", "allowlist"});
  EXPECT_THAT(plain.sh("curl -fsS https://example.net"), FailsWith("Could not resolve"));
}

TEST(Layer, ACeilingRefusesItAndStopsAnAgentThatHasIt) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  const Process login = keep_busy(agent);
  const PolicyFile policy("ceiling.root = 'none'");
  EXPECT_TRUE(eventually([&] { return !login.running(); }));
  EXPECT_THAT(agent.run({"true"}), FailsWith("forbidden by ceiling.root"));
  EXPECT_THAT(ada.agentuser({"modify", "site", "--root", "none"}), Succeeds());
  EXPECT_THAT(agent.run({"sudo", "true"}), FailsWith("this agent has no root"));
}

TEST(Layer, ANewDefaultGivesAnExistingAgentNoRoot) {
  const Person ada("ada");
  const Agent agent = ada.create("site");
  const PolicyFile policy("defaults.sandbox.root = 'packages'");
  EXPECT_THAT(agent.run({"sudo", "true"}), FailsWith("this agent has no root"));
  EXPECT_THAT(ada.create("next").run({"sudo", "true"}), Succeeds());
}

TEST(Layer, CreateRefusesAFilesystemThatCannotDoItAndChangesNothing) {
  const Person ada("ada");
  const Agent agent = ada.create("site");
  const fs::path project = ada.mkdir("other");
  const Arguments create{"create", "other", project, "--root", "packages"};
  const std::string before = ada.sh("getfacl other").text();
  {
    const Change database("mount -t ramfs none /var/lib/dpkg; touch /var/lib/dpkg/status",
                          "umount /var/lib/dpkg");
    const auto refused = FailsWith("needs id-mapped mounts, and the filesystem of /var/lib/dpkg");
    EXPECT_THAT(ada.agentuser(create), refused);
    EXPECT_THAT(ada.agentuser({"modify", "site", "--root", "packages"}), refused);
  }
  EXPECT_FALSE(has_account("other"));
  EXPECT_EQ(ada.sh("getfacl other").text(), before);
  EXPECT_EQ(agent.status().at("settings").at("sandbox").at("root"), "none");
  EXPECT_THAT(ada.agentuser(create), Succeeds());
}

}  // namespace
}  // namespace agentuser::lab
