// Owners who come from a directory service, and owners who leave.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

/// An account and a group that only NSS knows, with ids and names as Active Directory gives them.
Change directory_account(const std::string& name) {
  return {"name=" + quote({name}) + R"(
    home=/home/ad.example.org/$name
    mkdir -p /var/lib/extrausers
    echo "$name:x:1234500001:1234500513:Ada:$home:/bin/bash" >/var/lib/extrausers/passwd
    echo "$name:*:::::::" >/var/lib/extrausers/shadow
    printf '%s\n' 'domain users:x:1234500513:' "ml lab@ad.example.org:x:1234500600:$name" \
      >/var/lib/extrausers/group
    install -d -m 0755 /home/ad.example.org
    install -d -m 0700 -o 1234500001 -g 1234500513 "$home"
    cp /etc/nsswitch.conf /etc/nsswitch.conf.before
    sed -i -E 's/^(passwd|group|shadow):.*/& extrausers/' /etc/nsswitch.conf
    gpasswd --add "$name" agentuser)",
          "name=" + quote({name}) + R"(
    agentuser destroy directory || true
    gpasswd --delete "$name" agentuser
    mv /etc/nsswitch.conf.before /etc/nsswitch.conf
    rm -r /var/lib/extrausers/{passwd,group,shadow} /home/ad.example.org)"};
}

class DirectoryOwner : public testing::TestWithParam<std::string> {};

TEST_P(DirectoryOwner, HasAgentsLikeAnyoneElse) {
  const Change account = directory_account(GetParam());
  const User owner(GetParam());
  const PolicyFile policy("ceiling.agents = 0\ngroups.'ml lab@ad.example.org'.ceiling.agents = 1");
  const Agent agent(owner, "directory", owner.mkdir("site"));
  for (const std::string share : {"acl", "mapped"}) {
    SCOPED_TRACE(share);
    ASSERT_THAT(owner.agentuser({"create", "directory", "site", "--share", share}), Succeeds());
    EXPECT_EQ(agent.status().at("owner"), GetParam());
    EXPECT_THAT(agent.run({"touch", share}), Succeeds());
    EXPECT_THAT(agent.ssh({"ls"}), Prints(share));
    EXPECT_THAT(owner.agentuser({"destroy", "directory"}), Succeeds());
    EXPECT_THAT(owner.run({"stat", "--format=%u", agent.project() / share}), Prints("1234500001"));
  }
}

// This module keeps its place in the list of groups in a variable that every thread shares.
TEST(DirectoryGroups, AreLookedUpByManyCallsAtOnce) {
  const Change account = directory_account("ada.directory");
  root().sh("seq -f 'group%.0f:x:2000000:' 5000 >>/var/lib/extrausers/group").check();
  const User owner("ada.directory");
  owner.agentuser({"create", "directory", owner.mkdir("site")}).check();
  const Arguments daemon{"systemctl", "show", "-P", "MainPID", "agentuserd"};
  const std::string before = root().run(daemon).text();
  EXPECT_THAT(owner.sh("seq 80 | xargs -P8 -I{} agentuser list >/dev/null"), Succeeds());
  EXPECT_EQ(root().run(daemon).text(), before);
}

INSTANTIATE_TEST_SUITE_P(Names, DirectoryOwner,
                         testing::Values("Ada.Lovelace-Byron@ad.example.org", "CAMPUS\\ada"));

TEST(DepartedOwner, AnExpiredOwnersAgentRefusesLogins) {
  const Person ada("ada");
  const Agent agent = ada.create("one");
  const Arguments as_agent{"su", "--login", agent.user(), "--command", "whoami"};
  {
    const Change expiry("usermod --expiredate 2001-01-01 ada", "usermod --expiredate '' ada");
    EXPECT_THAT(agent.run({"true"}), FailsWith("has expired"));
    EXPECT_THAT(agent.ssh({"true"}), FailsWith("has expired"));
    EXPECT_THAT(root().run(as_agent), FailsWith("has expired"));
    EXPECT_THAT(ada.agentuser({"create", "two", ada.mkdir("two")}), FailsWith("has expired"));
  }
  EXPECT_THAT(agent.ssh({"whoami"}), Prints("agent-one"));
  EXPECT_THAT(root().run(as_agent), Prints("agent-one"));
}

TEST(DepartedOwner, ARemovedOwnersAgentIsLeftToTheAdministrator) {
  const Person ada("ada");
  const Agent agent = ada.create("orphan");
  agent.run({"touch", "result"}).check();
  ada.agentuser({"stop", "orphan"}).check();
  const std::string uid = std::to_string(ada.uid());
  // Somebody new gets the uid, and must not inherit the agent.
  const Change successor(
      "userdel --force ada; useradd --uid " + uid + " --groups agentuser newcomer",
      "userdel newcomer");

  EXPECT_THAT(root().agentuser({"run", "orphan", "--", "true"}), FailsWith("no longer exists"));
  EXPECT_THAT(call_method(User("newcomer"), "Status", "orphan"), FailsWith("not authorised"));
  EXPECT_THAT(root().agentuser({"doctor", "--fix"}), FailsWith("agentuser destroy orphan"));
  EXPECT_THAT(root().agentuser({"destroy", "orphan"}), Succeeds());
  EXPECT_THAT(root().sh("stat -c %u result; getfacl --skip-base -R .", {agent.project()}),
              PrintsExactly(uid + "\n"));
}

TEST(DepartedOwner, OneWhomPamRefusesCountsAsExpired) {
  const Person ada("ada");
  const Agent agent = ada.create("one");
  ASSERT_THAT(agent.run({"true"}), Succeeds());
  {
    const Change lock(
        "sed -i.before '1i account requisite pam_succeed_if.so quiet user != ada' "
        "/etc/pam.d/common-account",
        "mv /etc/pam.d/common-account{.before,}");
    EXPECT_TRUE(eventually([&] { return agent.run({"true"}); }, FailsWith("PAM has refused")));
    EXPECT_THAT(agent.ssh({"true"}), FailsWith("PAM has refused"));
    EXPECT_THAT(ada.agentuser({"create", "two", ada.mkdir("two")}), FailsWith("PAM has refused"));
    EXPECT_THAT(root().agentuser({"doctor"}), FailsWith("PAM refuses the owner of one"));
    // Any change under /etc/agentuser brings on the round that would come within a minute.
    const PolicyFile policy("");
    EXPECT_TRUE(eventually([&] { return !has_processes(agent); }));
  }
  EXPECT_THAT(agent.ssh({"whoami"}), Prints("agent-one"));
}

TEST(NewOwner, ARenamedOwnerGetsBackTheirAgentAndSecrets) {
  const Person ada("ada");
  const Agent agent = ada.create("one");
  ada.agentuser({"secret", "set", "--all", "SHARED"}, {.input = "shared"}).check();
  ada.agentuser({"secret", "set", "one", "OWN"}, {.input = "own"}).check();
  agent.sh("echo kept >~/notes").check();
  ada.agentuser({"stop", "one"}).check();
  const Change renaming(
      "usermod --login adele --home /home/adele --move-home ada",
      "agentuser destroy one; usermod --login ada --home /home/ada --move-home adele");
  const User adele("adele");
  EXPECT_THAT(adele.agentuser({"status", "one"}), FailsWith("not authorised"));
  EXPECT_THAT(adele.agentuser({"doctor"}), FailsWith("sudo agentuser modify one --owner adele"));

  ASSERT_THAT(root().agentuser({"modify", "one", "--owner", "adele"}), Succeeds());
  EXPECT_THAT(Agent(adele, "one", "/home/adele/src/one")
                  .ssh({"sh", "-c", "echo $SHARED $OWN; cat ~/notes"}),
              PrintsExactly("shared own\nkept\n"));
}

TEST(NewOwner, AnotherPersonGetsTheHomeAndNothingThatWasLent) {
  const Person ada("ada");
  const Person bob("bob");
  const Agent agent = ada.create("one", {"--push", "main", "--set", "desktop.clipboard=always"});
  ada.agentuser({"secret", "set", "one", "OWN"}, {.input = "own"}).check();
  agent.sh("echo kept >~/notes; touch made; test $OWN").check();
  const fs::path project = bob.mkdir("copy");
  const Arguments give{"modify", "one", "--owner", "bob", "--project", project};
  EXPECT_THAT(ada.agentuser(give), FailsWith("not authorised"));
  EXPECT_THAT(root().agentuser({"modify", "one", "--owner", "bob"}),
              FailsWith("make the project theirs"));
  EXPECT_THAT(root().agentuser({"modify", "one", "--owner", "agent-one"}), FailsWith("no person"));
  ASSERT_THAT(agent.ssh({"printenv", "OWN"}), Prints("own"));

  ASSERT_THAT(root().agentuser(give), Prints("Gave agent-one to bob"));
  const Agent given(bob, "one", project);
  EXPECT_THAT(given.sh("cat ~/notes; echo ${OWN-none}; touch new"), PrintsExactly("kept\nnone\n"));
  EXPECT_EQ(given.status().at("settings").at("git").at("push"), Json::array());
  EXPECT_EQ(given.status().at("settings").at("desktop").at("clipboard"), "never");
  EXPECT_THAT(agent.ssh({"true"}), FailsWith("Permission denied"));
  EXPECT_THAT(ada.agentuser({"status", "one"}), FailsWith("not authorised"));
  EXPECT_THAT(ada.sh("stat -c %U made; getfacl --skip-base -R .", {agent.project()}),
              PrintsExactly("ada\n"));
  EXPECT_THAT(bob.agentuser({"destroy", "one"}), Succeeds());
  EXPECT_THAT(bob.run({"stat", "-c", "%U", project / "new"}), Prints("bob"));
}

TEST(NewOwner, GetsNoDirectoryByALinkOrByACallThatTheEarlierOneLeftWaiting) {
  const Person ada("ada");
  const Person bob("bob");
  const Change place("install -d -o ada -g ada /srv/adas /srv/adas/site", "rm -r /srv/adas");
  ada.create_in("/srv/adas/site", "one");
  const fs::path secret = bob.mkdir("secret");
  ada.sh("cd /srv/adas; mv site away; ln -s /home/bob/secret site").check();
  EXPECT_THAT(root().agentuser({"modify", "one", "--owner", "bob"}),
              FailsWith("no longer the directory that was shared"));
  ada.sh("cd /srv/adas; rm site; mv away site").check();

  // While the planner is held up, the change has the agent's lock, and Ada's call waits for it.
  const std::string planner =
      "/sys/fs/cgroup/system.slice/agentuserd-planner.service/cgroup.freeze";
  const std::string waiting = "ls /proc/$(systemctl show -P MainPID agentuserd)/task | wc -l";
  const auto threads = [&] { return std::stoi(root().sh(waiting).text()); };
  std::optional<Change> held(std::in_place, "echo 1 >" + planner, "echo 0 >" + planner);
  Process giving = root().start(
      {"agentuser", "modify", "one", "--owner", "bob", "--project", bob.mkdir("copy")});
  ASSERT_TRUE(eventually(
      [&] { return root().sh("ss -xlH src /run/agentuser/planner.socket | awk '{print $3}'"); },
      PrintsThat(Not(testing::StartsWith("0")))));
  const int before = threads();
  Process call = ada.start({"busctl", "--timeout=100", "call", "org.agentuser.Manager1",
                            "/org/agentuser/Manager1", "org.agentuser.Manager1", "Modify", "ss",
                            "one", Json{{"project", secret}}.dump()});
  ASSERT_TRUE(eventually([&] { return threads() > before; }));
  held.reset();
  EXPECT_THAT(giving.wait(), Succeeds());
  EXPECT_THAT(call.wait(), FailsWith("no agent named one"));
  EXPECT_EQ(Agent(bob, "one", secret).status().at("project"), "/home/bob/copy");
}

TEST(NewOwner, GetsAReviewLayerThatTheEarlierOneNeverHeld) {
  const Person ada("ada");
  const Person bob("bob");
  ada.create("one", {"--share", "review"}).run({"touch", "change"}).check();
  const Arguments give{"modify", "one", "--owner", "bob", "--project", bob.mkdir("copy")};
  EXPECT_THAT(root().agentuser(give), FailsWith("neither applied nor discarded"));
  ada.agentuser({"discard", "one"}).check();
  Process holder =
      root().start(bash("cd /var/lib/agentuser/agents/one/review; echo held; until [ -e "
                        "/home/bob/given ]; do sleep 0.1; done; ls upper"));
  holder.wait_for_output("held");
  ASSERT_THAT(root().agentuser(give), Succeeds());
  Agent(bob, "one", "/home/bob/copy").run({"touch", "bobs"}).check();
  bob.write("given", "");
  EXPECT_THAT(holder.wait(), FailsWith("No such file or directory"));
  EXPECT_THAT(bob.agentuser({"diff", "one", "--stat"}), Prints("bobs"));
}

TEST(NewOwner, TheProjectOfOneWhoLeftCanChangeHandsInPlace) {
  const Person ada("ada");
  const Person bob("bob");
  const Change place("install -d -o ada -g ada /srv/handed", "rm -r /srv/handed");
  ada.create_in("/srv/handed", "one").run({"touch", "made"}).check();
  ada.agentuser({"stop", "one"}).check();
  root().sh("chown -R bob: /srv/handed").check();
  ASSERT_THAT(root().agentuser({"modify", "one", "--owner", "bob"}), Succeeds());
  EXPECT_THAT(Agent(bob, "one", "/srv/handed").sh("echo more >>made"), Succeeds());
  EXPECT_THAT(bob.agentuser({"destroy", "one"}), Succeeds());
}

}  // namespace
}  // namespace agentuser::lab
