// Projects on a real NFS server, which squashes root. The machine mounts its own export.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

class Nfs : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    root()
        .sh(R"(
          mkdir -p /export /srv/nfs
          echo '/export 127.0.0.1(rw,root_squash,no_subtree_check)' >/etc/exports
          printf '[nfsd]\ngrace-time=10\nlease-time=10\n' >/etc/nfs.conf
          systemctl start rpcbind nfs-server)")
        .check();
  }
  static void TearDownTestSuite() { root().sh("systemctl stop nfs-server").check(); }

  [[nodiscard]] Change mounted(const std::string& options) const {
    return {"install -d -o ada -g ada -m 0700 /export/site; mount -t nfs -o " + options +
                " 127.0.0.1:/export /srv/nfs",
            "umount --lazy /srv/nfs; rm -r /export/site"};
  }

  static Change own_uid_range() {
    return {
        R"(mkdir -p /etc/agentuser; printf '[accounts]\nuid_range = "70000-70999"\n' >/etc/agentuser/policy.toml)",
        "rm /etc/agentuser/policy.toml"};
  }

  void expect_refusal(const Arguments& flags, const std::string& cause) const {
    EXPECT_THAT(ada.agentuser(concat({"create", "site", project}, flags)), FailsWith(cause));
    EXPECT_THAT(root().run({"id", "agent-site"}), FailsWith("no such user"));
    EXPECT_THAT(root().sh("getfacl --recursive --skip-base /export/site"), PrintsExactly(""));
  }

  Person ada{"ada"};
  const fs::path project = "/srv/nfs/site";
};

TEST_F(Nfs, Version3WorksOnceTheHostHasItsOwnUidRange) {
  const auto mount = mounted("vers=3,nolock");
  ada.write(project / "old", "ada\n");
  expect_refusal({}, "uid_range");

  const auto policy = own_uid_range();
  expect_refusal({"--share", "mapped"}, "nfs");
  const auto agent = ada.create_in(project, "site");
  EXPECT_THAT(agent.sh("echo agent >>old; echo agent >new"), Succeeds());
  EXPECT_THAT(ada.sh("echo ada >>new; cat old new", {.cwd = project}),
              PrintsExactly("ada\nagent\nagent\nada\n"));

  ASSERT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
  EXPECT_THAT(
      root().sh("find /export/site ! -user ada; getfacl --recursive --skip-base /export/site"),
      PrintsExactly(""));
  EXPECT_EQ(ada.read(project / "new"), "agent\nada\n");
}

TEST_F(Nfs, Version4IsRefusedForItsLackOfPosixAcls) {
  const auto mount = mounted("vers=4.2");
  const auto policy = own_uid_range();
  expect_refusal({}, "ACL");
}

}  // namespace
}  // namespace agentuser::lab
