// One owner's slow request holds up nobody else. Each test keeps the request unfinished for as long
// as it likes, so the order of events shows this, whatever the machine's speed.
#include <array>

#include "admin/administration.h"

namespace agentuser::lab {
namespace {

class Neighbours : public testing::Test {
 protected:
  void expect_bob_is_served() const {
    EXPECT_THAT(bobs.run({"whoami"}), Prints("agent-quick"));
    EXPECT_THAT(bob.agentuser({"stop", "quick"}), Succeeds());
    EXPECT_THAT(bobs.ssh({"whoami"}), Prints("agent-quick"));
    EXPECT_THAT(bob.create("another").run({"true"}), Succeeds());
    EXPECT_THAT(bob.agentuser({"destroy", "another"}), Succeeds());
    EXPECT_THAT(root().agentuser({"list", "--all"}), Prints("quick"));
  }

  Person ada{"ada"};
  Person bob{"bob"};
  Agent bobs = bob.create("quick");
};

TEST_F(Neighbours, ALargeCreateDelaysNoLogin) {
  const fs::path project = ada.mkdir("large");
  const Change disk("mount -t tmpfs -o uid=ada,gid=ada,mode=755,nr_inodes=1m large /home/ada/large",
                    "umount --lazy /home/ada/large");
  ada.sh("mkdir {1..300}; for d in *; do (cd $d; touch {1..1000}); done", {.cwd = project}).check();

  Process create = ada.start({"agentuser", "create", "large", project});
  {
    const std::string walk = "--full '^/usr/libexec/agentuser/agentuser-keeper-owner grant'";
    const Change pause("until pgrep " + walk +
                           " >/tmp/walk; do sleep 0.02; done; "
                           "kill -STOP $(cat /tmp/walk)",
                       "kill -CONT $(cat /tmp/walk); rm /tmp/walk");
    expect_bob_is_served();
    EXPECT_TRUE(create.running());
  }
  EXPECT_THAT(create.wait(), Succeeds());
}

TEST_F(Neighbours, AnUnansweredPromptDelaysNoLogin) {
  const Person sam("sam", {"sudo"});
  set_password(sam);
  const Terminal prompt = sam.terminal({"agentuser", "status", "quick"});
  ASSERT_TRUE(prompt.shows("Password:"));
  expect_bob_is_served();
  prompt.enter(kAdministratorsPassword);
  EXPECT_THAT(prompt.wait(), Prints("/home/bob/src/quick"));
}

TEST_F(Neighbours, OnePersonCanLeaveOnlyFourPromptsOpen) {
  const Person sam("sam", {"sudo"});
  set_password(sam);
  const auto ask = [&] { return sam.terminal({"agentuser", "status", "quick"}); };
  const std::array prompts{ask(), ask(), ask(), ask()};
  for (const Terminal& prompt : prompts) ASSERT_TRUE(prompt.shows("Password:"));
  EXPECT_THAT(sam.agentuser({"status", "quick"}), FailsWith("too many password prompts"));
  expect_bob_is_served();
  prompts.back().enter(kAdministratorsPassword);
  EXPECT_THAT(prompts.back().wait(), Succeeds());
  EXPECT_THAT(sam.agentuser({"status", "quick"}), FailsWith("needs an administrator"));
}

TEST_F(Neighbours, NobodyButSystemdSaysHowAJobEnded) {
  const Agent adas = ada.create("slow");
  const std::string unit = "agentuser-sandbox-" + std::to_string(adas.uid()) + ".service";
  const std::string drop_in = "/run/systemd/system/" + unit + ".d";
  const Change delay("mkdir " + drop_in +
                         R"(; printf '[Service]\nExecStartPre=+/bin/sh -c "%s"\n' )" +
                         "'until test -e /run/go; do sleep 0.1; done' >" + drop_in +
                         "/wait.conf; systemctl daemon-reload",
                     "rm -rf /run/go " + drop_in + "; systemctl daemon-reload");
  Process login = adas.start({"whoami"});
  const auto job = [&] { return root().run({"systemctl", "show", "-PJob", unit}).text(); };
  ASSERT_TRUE(eventually(job, Not("")));
  ada.run({"dbus-send", "--system", "--type=signal", "--dest=org.agentuser.Manager1",
           "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager.JobRemoved",
           "uint32:" + job(), "objpath:/org/freedesktop/systemd1/job/" + job(), "string:" + unit,
           "string:failed"})
      .check();
  ada.agentuser({"list"}).check();
  root().write("/run/go", "");
  EXPECT_THAT(login.wait(), Prints("agent-slow"));
}

TEST_F(Neighbours, AStalledMountDelaysNoLogin) {
  const Agent adas = ada.create_in("remote/old", "old");
  const Change device("mknod /dev/lab-fuse c 10 229",
                      "rm /dev/lab-fuse; umount --lazy --no-canonicalize /home/ada/remote");
  // A FUSE filesystem whose server never answers, as an NFS server that is down.
  Process server = root().start(bash(R"(exec 3<>/dev/lab-fuse
    mount --internal-only --no-canonicalize -t fuse \
      -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other stalled /home/ada/remote
    echo mounted; exec sleep infinity)"));
  server.wait_for_output("mounted");

  Process login = ada.start({"agentuser", "run", "old", "--", "true"});
  Process create = ada.start({"busctl", "call", "--timeout=300", "org.agentuser.Manager1",
                              "/org/agentuser/Manager1", "org.agentuser.Manager1", "Create", "ss",
                              "new", R"({"project": "/home/ada/remote/new"})"});
  // The second may wait behind the first, and not in FUSE itself.
  ASSERT_TRUE(
      eventually([] { return root().sh("ps -e -o wchan:40,comm | grep -cE '^fuse.* agentuser'"); },
                 PrintsThat(testing::MatchesRegex("[1-9]\n"))));
  expect_bob_is_served();
  EXPECT_TRUE(login.running());
  EXPECT_TRUE(create.running());

  server.kill();
  EXPECT_THAT(create.wait(), FailsWith("/home/ada/remote/new"));
  EXPECT_THAT(login.wait(), ExitsWith(125));
  EXPECT_FALSE(has_account("new"));
}

}  // namespace
}  // namespace agentuser::lab
