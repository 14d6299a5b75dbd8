// The containers have no filesystem that can share blocks between files.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

TEST(Reflinks, ALargeFileIsClonedIntoTheHistoryAndComesBack) {
  const Person ada("ada");
  const Change disk(R"(truncate -s 320M /var/tmp/xfs; mkfs.xfs -q /var/tmp/xfs
                       mount -o loop /var/tmp/xfs /home/ada; chown ada: /home/ada)",
                    "umount -l /home/ada; rm /var/tmp/xfs");
  ada.sh("mkdir site; seq 200000 >site/data").check();
  const Agent agent = ada.create_in("site", "site", {"--network", "none"});
  EXPECT_THAT(ada.sh("/usr/sbin/filefrag -v .local/state/agentuser/history/*/clones/*"),
              Prints("shared"));
  agent.sh("echo ruined 1<>data").check();
  EXPECT_THAT(ada.agentuser({"undo", "site"}), Prints("reverted  data"));
  EXPECT_THAT(ada.sh("seq 200000 | cmp - site/data"), Succeeds());
  ada.agentuser({"destroy", "site"}).check();
}

}  // namespace
}  // namespace agentuser::lab
