// What the agent's files cannot make the git guard do: give up on the owner's repository, or look
// where a look has effects of its own.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

using Guard = Project;

TEST_F(Guard, AFloodOfRepositoriesDoesNotCrowdOutTheOwners) {
  // A walk goes by inode number, and must meet the flood first.
  owner(R"(mkdir a b; set -- $(stat -c '%i %n' a b | sort -n | cut -d' ' -f2)
           mv $1 flood; mv $2 app; git init -q app)")
      .check();
  const Agent agent = ada.create("site", {"--share", "mapped", "--network", "none"});
  agent.sh("mkdir flood/{1..10000}; touch flood/{1..10000}/.git").check();
  ASSERT_TRUE(eventually(said(agent, "flagged"), HasSubstr("more than 10,000 git repositories")));
  // The next sandbox gets the covers that this new walk finds.
  ada.agentuser({"stop", "site"}).check();
  ada.agentuser({"sync", "site"}).check();

  agent
      .sh("echo mine | tee -a app/.git/{hooks/pre-commit,description}; git -C app config "
          "core.pager mine")
      .check();
  EXPECT_THAT(owner("grep -rlw mine app/.git"), PrintsExactly("app/.git/description\n"));
}

TEST_F(Guard, DoesNotLookBelowAnAutomountersDirectory) {
  // A symlink stands for each host, because its access time shows whether anybody has followed it.
  const Change hosts(R"(for top in /net /afs /plain; do
                          mkdir $top; mount -t tmpfs -o strictatime,mode=755 none $top
                          ln -s nowhere $top/host; touch -h -d @1 $top/host
                        done)",
                     "umount /net /afs /plain; rmdir /net /afs /plain");
  const auto was_followed = [](const std::string& link) {
    return root().run({"stat", "-c", "%X", link}).text() != "1";
  };
  const Agent agent = ada.create("site", {"--network", "none"});
  agent.sh("for top in net afs plain; do mkdir $top; echo gitdir: /$top/host/repo >$top/.git; done")
      .check();
  for (const std::string top : {"net", "afs", "plain"}) {
    ASSERT_TRUE(eventually(said(agent, "flagged"), HasSubstr(top + "/.git.agentuser-aside")));
  }
  EXPECT_TRUE(was_followed("/plain/host"));
  EXPECT_FALSE(was_followed("/net/host"));
  EXPECT_FALSE(was_followed("/afs/host"));
}

}  // namespace
}  // namespace agentuser::lab
