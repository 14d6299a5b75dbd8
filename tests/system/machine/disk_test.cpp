// Disk and I/O limits and the free-space guard, on filesystems of the tests' own.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

std::string write_mebibytes(int count, const std::string& file) {
  return "dd if=/dev/zero of=" + file + " bs=1M status=none count=" + std::to_string(count);
}

/// Puts /var/lib/agentuser on a new filesystem. Declare it before the people.
Change separate_state(const std::string& make, const std::string& options) {
  // The timer would start the daemon two minutes after the boot, wherever this had got to.
  const std::string stop =
      "systemctl stop agentuserd.timer; systemctl stop agentuserd.socket agentuserd; ";
  return {
      stop + "truncate -s 320M /var/tmp/state; " + make + " -q /var/tmp/state; mount -o " +
          options + " /var/tmp/state /var/lib/agentuser; systemctl start agentuserd.socket",
      stop + "umount -l /var/lib/agentuser; rm /var/tmp/state; systemctl start agentuserd.socket"};
}

TEST(DiskLimit, AnImageHoldsTheHomeAndTheChangesAndCanBeResized) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--share", "review", "--network", "none"});
  agent.sh("echo kept >~/notes; echo waiting >change; " + write_mebibytes(20, "~/first")).check();
  EXPECT_THAT(ada.agentuser({"modify", "site", "--disk", "16M"}), FailsWith("do not fit"));
  root().write("/run/agentuser/failpoint-disk-moved", "");
  EXPECT_THAT(ada.agentuser({"modify", "site", "--disk", "48M"}), FailsWith("agentuserd"));
  ASSERT_THAT(ada.agentuser({"modify", "site", "--disk", "48M"}), Succeeds());

  EXPECT_THAT(agent.sh(write_mebibytes(30, "large")), FailsWith("No space left on device"));
  EXPECT_THAT(agent.sh("rm large; " + write_mebibytes(30, "~/large")),
              FailsWith("No space left on device"));
  EXPECT_EQ(agent.status().at("enforced").at("disk"), true);
  ASSERT_THAT(ada.agentuser({"modify", "site", "--disk", "96M"}), Succeeds());
  // As after a reboot, nothing is mounted.
  root().sh("systemctl stop 'var-lib-agentuser-disks-*.mount'").check();
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), FailsWith("neither applied nor discarded"));
  EXPECT_THAT(agent.sh(write_mebibytes(30, "~/large") + "; cat ~/notes change"),
              PrintsExactly("kept\nwaiting\n"));
  EXPECT_THAT(ada.agentuser({"apply", "site"}), Prints("change"));
  {
    // A ceiling that its files do not fit under must not keep the owner from removing them.
    const PolicyFile policy("ceiling.disk = '32M'");
    EXPECT_THAT(ada.agentuser({"modify", "site", "--tasks", "500"}), Succeeds());
    EXPECT_THAT(agent.sh("rm ~/large ~/first"), Succeeds());
    EXPECT_EQ(agent.status().at("enforced").at("disk"), false);
    ada.agentuser({"stop", "site"}).check();
    EXPECT_THAT(agent.sh(write_mebibytes(40, "~/large")), FailsWith("No space left on device"));
  }
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
  EXPECT_THAT(root().sh("ls /var/lib/agentuser/disks; losetup --list"), PrintsExactly(""));
}

TEST(DiskLimit, AQuotaIsUsedWhereThereIsOneAndLimitsAddUpToTheCeiling) {
  const Change state = separate_state("mkfs.xfs", "loop,uquota");
  const Person ada("ada");
  const PolicyFile policy("ceiling.disk = '50M'");
  const Agent agent = ada.create("site", {"--disk", "20M", "--network", "none"});
  EXPECT_THAT(
      agent.sh(write_mebibytes(10, "~/large") + "; echo wrote; " + write_mebibytes(30, "~/large")),
      AllOf(FailsWith("wrote"), FailsWith("Disk quota exceeded")));
  EXPECT_THAT(root().sh("ls /var/lib/agentuser/disks"), PrintsThat(Not(HasSubstr(".img"))));
  EXPECT_THAT(ada.agentuser({"create", "other", ada.mkdir("other"), "--disk", "40M"}),
              FailsWith("leave 30 of the 50 MiB"));
  ada.agentuser({"modify", "site", "--disk", "40M"}).check();
  EXPECT_THAT(agent.sh(write_mebibytes(30, "~/large")), Succeeds());
}

TEST(IoLimit, TheKernelHoldsBackAWriter) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--network", "none"});
  const std::string write =
      "timeout 3 dd if=/dev/zero of=large bs=256k count=160 oflag=direct status=none || true; stat "
      "-c %s large";
  const auto unlimited = std::stol(agent.sh(write).text());
  ada.agentuser({"modify", "site", "--io", "1M/s"}).check();
  const auto limited = std::stol(agent.sh(write).text());
  // Load on the host can only lower the amount, so only the upper bound is absolute.
  EXPECT_LT(limited, 6 << 20);
  EXPECT_GT(unlimited, 2 * limited);
  EXPECT_EQ(agent.status().at("enforced").at("io"), true);
}

TEST(FreeSpace, TheFillerIsFrozenAndAnotherOwnerWorksOn) {
  // Nothing is kept for root, so only the guard can save the records.
  const Change state = separate_state("mkfs.ext4 -m 0", "loop");
  const Person ada("ada");
  const Person bob("bob");
  const Agent bobs = bob.create("bobs", {"--share", "review"});
  const Process writer = bobs.start(bash("while :; do date >>~/log; sleep 1; done"));
  const Agent filler = ada.create("filler", {"--network", "none"});
  const Process filling =
      filler.start(bash("fallocate -l 220M ~/most; for ((;;)); do head -c 512k /dev/zero >>~/rest; "
                        "sleep 0.02; done"));
  ASSERT_TRUE(eventually([&] { return root().sh("cat /run/agentuser/sandboxes/*/frozen"); },
                         Prints("filling"), kCommandDeadline));
  EXPECT_TRUE(filling.running()) << "it was frozen before a write failed";
  EXPECT_THAT(
      ada.agentuser({"status", "filler"}),
      Prints("filler is frozen, because it was filling the filesystem of /var/lib/agentuser"));
  EXPECT_THAT(bob.agentuser({"doctor"}), FailsWith("filler was frozen"));
  EXPECT_THAT(audit_trail("filler"), HasSubstr("froze filler"));
  EXPECT_THAT(bobs.sh("echo work >change"), Succeeds());

  EXPECT_THAT(ada.agentuser({"stop", "filler"}), Succeeds());
  EXPECT_THAT(ada.agentuser({"modify", "filler", "--disk", "1G"}), FailsWith("no room for it"));

  // One call takes the rest, which no guard can stop.
  root().sh("fallocate -l 100M /var/lib/agentuser/homes/filler/last || true").check();
  EXPECT_TRUE(eventually(
      [&] {
        return bob.agentuser({"deny", "bobs", "example.org"});
      },
      Succeeds()));
  EXPECT_THAT(bob.agentuser({"doctor"}), FailsWith("the largest agent there is filler"));
  EXPECT_THAT(bob.agentuser({"apply", "bobs"}), Prints("change"));
  EXPECT_THAT(bob.agentuser({"create", "more", bob.mkdir("more")}), Succeeds());
  EXPECT_THAT(ada.agentuser({"destroy", "filler"}), Succeeds());
}

TEST(FreeSpace, InAProjectOnlyAnAgentThatFillsItIsFrozen) {
  const Person ada("ada");
  const Change disk(
      "truncate -s 400M /var/tmp/home; mkfs.ext4 -q /var/tmp/home; mount -o loop /var/tmp/home "
      "/home/ada; chown ada: /home/ada",
      "umount -l /home/ada; rm /var/tmp/home");
  const Agent agent = ada.create("site", {"--network", "none", "--set", "history.size=off"});
  const Process writer = agent.start(bash("echo inside; while :; do date >>log; sleep 1; done"));
  ASSERT_TRUE(eventually([&] { return ada.run({"test", "-s", agent.project() / "log"}).ok(); }));
  ada.sh("fallocate -l $(($(df --output=avail -BM . | tr -dc 0-9) - 12))M own").check();
  EXPECT_THAT(agent.sh("sleep 1; echo runs"), Prints("runs"));
  const Process filling =
      agent.start(bash("for ((;;)); do head -c 512k /dev/zero >>rest; sleep 0.02; done"));
  EXPECT_TRUE(eventually(
      [&] {
        return ada.agentuser({"status", "site"});
      },
      Prints("filling the filesystem of /home/ada")));
  ada.agentuser({"destroy", "site"}).check();
}

}  // namespace
}  // namespace agentuser::lab
