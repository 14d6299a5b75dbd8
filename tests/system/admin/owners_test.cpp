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
    printf '%s\n' 'domain users:x:1234500513:' "ml lab@ad.example.org:x:1234500600:$name" \
      >/var/lib/extrausers/group
    install -d -m 0755 /home/ad.example.org
    install -d -m 0700 -o 1234500001 -g 1234500513 "$home"
    cp /etc/nsswitch.conf /etc/nsswitch.conf.before
    sed -i -E 's/^(passwd|group):.*/& extrausers/' /etc/nsswitch.conf
    gpasswd --add "$name" agentuser)",
          "name=" + quote({name}) + R"(
    agentuser destroy directory || true
    gpasswd --delete "$name" agentuser
    mv /etc/nsswitch.conf.before /etc/nsswitch.conf
    rm -r /var/lib/extrausers/{passwd,group} /home/ad.example.org)"};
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

}  // namespace
}  // namespace agentuser::lab
