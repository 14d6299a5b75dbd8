// destroy finishes its job or says that it has not, and reclaim mends what was given up.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

/// A project on a filesystem of its own, which can be taken away and brought back.
class Destroying : public testing::Test {
 protected:
  Agent create_and_write(const Arguments& flags = {}) const {
    ada.sh("mkdir -p disk/site; touch disk/site/mine").check();
    Agent agent = ada.create_in(project, "site", flags);
    // Such a directory stays the agent's until the end.
    agent.sh("mkdir -m 700 data; touch data/PG_VERSION .envrc").check();
    return agent;
  }
  [[nodiscard]] std::string traces() const {
    return root().sh("find . ! -user ada; getfacl -Rsn .", {.cwd = project}).text();
  }
  void mount(const std::string& arguments) const {
    root().sh("mount " + arguments + " " + disk.string()).check();
  }

  Person ada{"ada"};
  fs::path disk = ada.mkdir("disk");
  fs::path project = disk / "site";
  Change mounted{
      "mkdir /srv/disk; mount -t tmpfs -o mode=755,uid=ada disk /srv/disk; "
      "mount --bind /srv/disk " +
          disk.string(),
      "umount -l " + disk.string() + " /srv/disk; rmdir /srv/disk"};
};

TEST_F(Destroying, AReadOnlyProjectIsFinishedLater) {
  create_and_write();
  mount("-o remount,bind,ro");
  root().sh("systemctl restart agentuserd").check();
  EXPECT_THAT(ada.agentuser({"destroy", "site"}),
              AllOf(ExitsWith(1), FailsWith("Read-only file system"), FailsWith("--force"),
                    FailsWith(".envrc")));
  EXPECT_THAT(audit_trail("site"), HasSubstr("unfinished: cannot change"));
  EXPECT_FALSE(has_account("site"));
  EXPECT_THAT(traces(), HasSubstr("./data"));
  EXPECT_THAT(root().agentuser({"doctor"}), FailsWith("Read-only file system"));
  EXPECT_THAT(ada.agentuser({"status", "site"}).out, HasSubstr("Read-only file system"));
  EXPECT_THAT(ada.agentuser({"reclaim", project}), FailsWith("still has an account or an agent's"));

  mount("-o remount,bind,rw");
  root().sh("systemctl restart agentuserd").check();
  EXPECT_TRUE(eventually(everyones_agents, IsEmpty()));
  EXPECT_EQ(traces(), "");
}

TEST_F(Destroying, AnAgentThatExpiresWhileItsProjectIsUnmountedIsFinishedLater) {
  create_and_write();
  ada.agentuser({"stop", "site"}).check();
  root().run({"umount", disk}).check();
  {
    const PolicyFile policy("ceiling.lifetime = '1s'");
    EXPECT_TRUE(eventually([&] { return root().agentuser({"doctor"}); },
                           FailsWith("nothing is mounted at " + disk.string())));
  }
  EXPECT_FALSE(has_account("site"));
  mount("--bind /srv/disk");
  EXPECT_TRUE(eventually(everyones_agents, IsEmpty()));
  EXPECT_TRUE(
      eventually([&] { return audit_trail("site"); }, HasSubstr("could now be made clean")));
  EXPECT_EQ(traces(), "");
}

TEST_F(Destroying, ForceGivesUpAndReclaimMendsIt) {
  const std::string uid = std::to_string(create_and_write().uid());
  const Person bob("bob");
  const auto reclaim_as = [&](const User& caller, const fs::path& directory, const Json& number) {
    return call_method(caller, "Reclaim", "", {{"directory", directory}, {"uid", number}});
  };
  EXPECT_THAT(ada.agentuser({"reclaim", project}), Prints("No destroyed agent"));
  EXPECT_THAT(reclaim_as(ada, project, std::stoi(uid)), FailsWith("still has an account"));
  EXPECT_THAT(reclaim_as(ada, project, bob.uid()), FailsWith("still has an account"));
  EXPECT_THAT(reclaim_as(ada, project, 0), FailsWith("an agent's uid"));
  ada.agentuser({"stop", "site"}).check();
  root().run({"umount", disk}).check();
  EXPECT_THAT(ada.agentuser({"destroy", "site", "--force"}).check().err,
              HasSubstr("agentuser reclaim " + project.string()));
  EXPECT_THAT(everyones_agents(), IsEmpty());
  mount("--bind /srv/disk");

  EXPECT_THAT(reclaim_as(bob, "/srv/disk/site", std::stoi(uid)), FailsWith("somebody else"));
  root()
      .sh("uid=" + uid + R"(
    install -d -o bob bobs; cp -a data bobs/; ln data/PG_VERSION twin; touch person moved shared
    chown $uid:agentuser-agents shared
    setfacl -b moved; chmod 600 moved; chown $uid:users person; chown $uid:agentuser-agents moved)",
          {.cwd = project})
      .check();
  EXPECT_THAT(ada.agentuser({"reclaim", project}), FailsWith("cannot change"));
  EXPECT_THAT(root().sh("find . -uid " + uid + " | sort", {.cwd = project}),
              PrintsExactly("./bobs/data\n./bobs/data/PG_VERSION\n./data\n./data/PG_VERSION\n./"
                            "moved\n./person\n./twin\n"));
  EXPECT_THAT(ada.sh("stat -c %U shared", {.cwd = project}), PrintsExactly("ada\n"));
  root().sh("rm -r bobs twin person", {.cwd = project}).check();
  EXPECT_THAT(root().agentuser({"reclaim", project}), Prints("Reclaimed the files of uid " + uid));
  EXPECT_EQ(traces(), "");
  EXPECT_THAT(ada.agentuser({"reclaim", "missing"}), FailsWith("not a directory"));
}

TEST_F(Destroying, ADirectoryThatTheOwnersBuildRenamesIsNotMissed) {
  ada.sh("mkdir disk/site; cd disk/site; for n in $(seq 150); do mkdir d$n.tmp; seq 40 | (cd "
         "d$n.tmp; xargs touch); done")
      .check();
  ada.create_in(project, "site", {"--set", "history.size=off"});
  // The build renames everything as soon as the hand-back has begun.
  Process build = ada.start({"python3", "-c", R"(import os
print("ready", flush=True)
while "system.posix_acl_access" in os.listxattr("d1.tmp"): pass
for n in range(150, 0, -1): os.rename(f"d{n}.tmp", f"d{n}"))"},
                            {.cwd = project});
  build.wait_for_output("ready");
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
  EXPECT_THAT(build.wait(), Succeeds());
  EXPECT_EQ(traces(), "");
}

TEST_F(Destroying, AProjectThatModifyCouldNotCleanIsCleanedInTheEnd) {
  // Sharing clips this entry to its mask, and only the ledger knows what it was.
  const std::string list =
      ada.sh("mkdir disk/site; cd disk/site; touch lent; setfacl -m u:nobody:rw,m::r lent; "
             "getfacl lent")
          .text();
  create_and_write();
  ada.agentuser({"stop", "site"}).check();
  root().run({"umount", disk}).check();
  const Result moved = ada.agentuser({"modify", "site", "--project", ada.mkdir("other")}).check();
  EXPECT_THAT(moved.out + moved.err, HasSubstr("destroy tries again"));
  ada.agentuser({"modify", "site", "--project", ada.mkdir("third")}).check();
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), FailsWith("nothing is mounted"));
  mount("--bind /srv/disk");
  EXPECT_TRUE(eventually(everyones_agents, IsEmpty()));
  EXPECT_EQ(ada.sh("getfacl lent; rm lent", {.cwd = project}).text(), list);
  EXPECT_EQ(traces(), "");
}

TEST_F(Destroying, ALaterAccountWithTheUidKeepsItsFiles) {
  const std::string uid = std::to_string(create_and_write().uid());
  ada.agentuser({"stop", "site"}).check();
  root().run({"umount", disk}).check();
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), FailsWith("nothing is mounted"));
  const Change newcomer("useradd --uid " + uid + " newcomer", "userdel newcomer");
  mount("--bind /srv/disk");
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), FailsWith("another account has that uid"));
  EXPECT_THAT(traces(), HasSubstr("./data"));
}

TEST_F(Destroying, OnlyTheAgentWithTheGivenUidGoes) {
  const uid_t uid = create_and_write().uid();
  EXPECT_THAT(call_method(ada, "Destroy", "site", {{"uid", uid + 1}}), FailsWith("another agent"));
  EXPECT_THAT(call_method(ada, "Destroy", "site", {{"uid", uid}}), Succeeds());
}

TEST(FullDisk, DestroyFreesTheFilesystemOfTheAccountsAndTheHomes) {
  const Person ada("ada");
  const Change small(R"(mkdir /srv/small; mount -t tmpfs -o size=48M small /srv/small
                        for path in /etc /var/lib/agentuser; do
                          cp -a $path /srv/small; mount --bind /srv/small/${path##*/} $path
                        done; systemctl restart agentuserd)",
                     "umount -l /etc /var/lib/agentuser /srv/small; rmdir /srv/small; systemctl "
                     "restart agentuserd");
  EXPECT_THAT(ada.create("site").sh("cat /dev/zero >~/fill"), FailsWith("No space left on device"));
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
  EXPECT_FALSE(has_account("site"));
}

}  // namespace
}  // namespace agentuser::lab
