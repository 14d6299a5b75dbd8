// The keeper acts as the owner on what the agent asks. These send it what the preloaded libraries
// never would, and prepare the repository as git never would.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

/// `ask ACTION PATH [MODE [CONTENTS]]` prints the name of the keeper's reply.
constexpr auto kClient = R"(#!/usr/bin/python3
import errno, os, socket, struct, sys
ACTIONS = ['mode', 'times', 'catch-up', 'await-commits', 'write', 'remove']

def packet(action, path, mode='644', contents=''):
    path = os.path.abspath(path)
    inode = int(os.environ.get('INODE') or (os.lstat(path).st_ino if os.path.lexists(path) else 0))
    header = struct.pack('IIQ4qQ', ACTIONS.index(action), int(mode, 8), inode, 1, 0, 1, 0, len(path))
    return header + path.encode() + contents.encode()

def connect():
    keeper = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    keeper.connect('/run/agentuser/sandbox/keeper')
    return keeper

def send(data):
    with connect() as keeper:
        try:
            keeper.send(data)
            return errno.errorcode.get(struct.unpack('i', keeper.recv(4))[0], 'done')
        except ConnectionError:
            return 'EAGAIN'

if __name__ == '__main__':
    reply = 'EAGAIN'
    while reply == 'EAGAIN':
        reply = send(packet(*sys.argv[1:]))
    print(reply)
)";

class Requests : public Project {
 protected:
  Requests() {
    ada.write(project / "ask.py", kClient, 0755);
    owner("git init -q; echo one >file; git add .; git commit -qm first").check();
  }
};

TEST_F(Requests, ChangeOnlyASharedFileOfTheOwnersInTheTrees) {
  owner(R"(echo x | tee ~/outside ~/linked kept private.key hidden .envrc; chmod 600 private.key
           ln ~/linked; ln -s ~/outside link; ln -s ~ up; mkdir sub; mkdir -m 700 data; touch data/PG_VERSION)")
      .check();
  const Agent agent = ada.create("site", {"--hide", "hidden", "--set", "files.protect=kept"});
  owner("echo x >later; ln later ~/later").check();
  const std::string look =
      "stat -c '%n %a %Y' ~/{outside,linked,later} kept private.key hidden .envrc data .git/config";
  agent.run({"true"}).check();
  const std::string before = owner(look).text();
  for (const std::string path : {"../../outside", "up/outside", "linked", "later", "kept",
                                 "private.key", "hidden", ".envrc", "data", ".git/config"}) {
    const std::string inode = "INODE=" + owner("stat -c %i " + path).text();
    EXPECT_THAT(
        agent.sh(inode + " ./ask.py mode " + path + " 666; " + inode + " ./ask.py times " + path),
        PrintsExactly("EPERM\nEPERM\n"))
        << path;
  }
  for (const char* request :
       {"./ask.py mode link 666", "./ask.py mode file 4755", "./ask.py mode file 2755",
        "./ask.py mode sub 300", "INODE=1 ./ask.py mode file 755", "./ask.py remove kept",
        "./ask.py write file 644 x"}) {
    EXPECT_THAT(agent.sh(request), PrintsExactly("EPERM\n")) << request;
  }
  EXPECT_EQ(owner(look).text(), before);
  EXPECT_THAT(agent.sh("./ask.py mode file 700; ./ask.py times file; ./ask.py mode sub 500"),
              PrintsExactly("done\ndone\ndone\n"));
  EXPECT_THAT(owner("test -x file; stat -c %Y file"), PrintsExactly("1\n"));
}

TEST_F(Requests, ThatAreMalformedSilentOrTooManyCostNothingElse) {
  const Agent agent = ada.create("site");
  EXPECT_THAT(agent.run({"python3", "-B", "-c", R"(
import ask, os, socket
good = ask.packet('mode', 'file')
for bad in [b'x', good[:-1] + b'\0', good + b'more', b'\xff' * 4 + good[4:], good[:56], good + b'x' * 150000]:
    assert ask.send(bad) == 'EINVAL', bad[:80]
silent = ask.connect()
with ask.connect() as keeper:
    socket.send_fds(keeper, [b'x'], [0, 1, 2])
assert ask.send(good) == 'done'
print('sound')
)"}),
              Prints("sound"));

  // Closing at once makes the flood faster than any reply.
  const Process flood =
      agent.start({"python3", "-B", "-c",
                   "import ask\nprint('up', flush=True)\nwhile True: ask.connect().close()"});
  flood.wait_for_output("up");
  agent.sh("git init -q inner; git -C inner config core.pager x").check();
  EXPECT_TRUE(eventually(said(agent, "flagged"), HasSubstr("inner/.git/config.agentuser-aside")));
  EXPECT_THAT(
      root().sh("systemctl show -P NRestarts agentuser-keeper-" + std::to_string(agent.uid())),
      PrintsExactly("0\n"));
}

class Versions : public Repository {
 protected:
  Versions() {
    ada.write(project / "ask.py", kClient, 0755);
    owner(
        "mkdir pkg; for text in old new; do echo $text | tee .envrc pkg/.envrc; git add .; git "
        "commit -qm $text; done")
        .check();
  }

  /// Both in this sandbox and in the next, which reads the repository afresh.
  void expect_only_the_owners(const Agent& agent, const std::string& path = ".envrc") const {
    for (int start = 0; start < 2; ++start) {
      EXPECT_THAT(agent.sh("./ask.py write " + path + " 644 $'mine\\n'"), PrintsExactly("EPERM\n"));
      EXPECT_THAT(owner("cat " + path), PrintsExactly("new\n"));
      ada.agentuser({"stop", "site"}).check();
    }
    EXPECT_THAT(agent.sh("./ask.py write " + path + " 644 $'old\\n'; cat " + path),
                PrintsExactly("done\nold\n"));
  }

  /// Sets $tree and $commit to ones whose .envrc the agent has made up.
  static constexpr auto kMakeUp = R"(export GIT_INDEX_FILE=/tmp/index; git read-tree HEAD
      git update-index --cacheinfo 100644,$(echo mine | git hash-object -w --stdin),.envrc
      tree=$(git write-tree); commit=$(git commit-tree -p HEAD -m mine $tree); unset GIT_INDEX_FILE
      object() { echo .git/objects/${1:0:2}/${1:2}; }
      )";
};
IN_BOTH_MODES(Versions);

TEST_P(Versions, AreExactInLineEndsAndMode) {
  const Agent agent = create();
  EXPECT_THAT(
      agent.sh("./ask.py write .envrc 644 $'old\\r\\n'; ./ask.py write .envrc 755 $'old\\n'"),
      PrintsExactly("EPERM\nEPERM\n"));
  expect_only_the_owners(agent);
}

TEST_P(Versions, DoNotComeFromARefWrittenUnderAnotherName) {
  const Agent agent = create();
  agent
      .sh(std::string(kMakeUp) +
          "git branch mine; ln .git/refs/heads/mine other; sleep 0.2; echo $commit >other")
      .check();
  expect_only_the_owners(agent);
}

TEST_P(Versions, DoNotComeFromARefThatTheAgentRewroteAndKeepsOpen) {
  const Agent agent = create();
  const Process writer = agent.start(bash(std::string(kMakeUp) + R"(echo ready
      until [ -e .git/refs/heads/theirs ]; do sleep 0.02; done
      exec 7<>.git/refs/heads/theirs; echo $commit >&7; echo written; exec sleep infinity)"));
  writer.wait_for_output("ready");
  {
    const std::string unit = "agentuser-keeper-" + std::to_string(agent.uid());
    const Change paused("systemctl kill -s STOP " + unit, "systemctl kill -s CONT " + unit);
    owner("git branch theirs").check();
    writer.wait_for_output("written");
  }
  expect_only_the_owners(agent);
}

TEST_P(Versions, DoNotComeFromAForgedObject) {
  const Agent agent = create();
  agent
      .sh(std::string(kMakeUp) +
          R"(git branch orphan $(git commit-tree -m x $(git mktree </dev/null))
      real=$(git rev-parse HEAD^{tree}); cp -f $(object $tree) $(object $real))")
      .check();
  expect_only_the_owners(agent);
}

TEST_P(Versions, DoNotComeFromACheckoutThatTheAgentPointedAtTheRepository) {
  const Agent agent = create();
  agent.sh(std::string(kMakeUp) + "git branch mine $commit; echo gitdir: ../.git >pkg/.git")
      .check();
  expect_only_the_owners(agent, "pkg/.envrc");
}

TEST_P(Versions, DoNotComeFromADescriptorThatOutlastsTheCover) {
  const Agent agent = create();
  EXPECT_THAT(agent.sh(R"(./ask.py remove .envrc; exec 7>.envrc; echo new >&7; ./ask.py catch-up .
      if test -w .envrc; then exit 1; fi
      echo mine >&7; ./ask.py write .envrc 644 $'new\nmine\n')"),
              PrintsExactly("done\ndone\nEPERM\n"));
  EXPECT_THAT(said(agent, "flagged")(), HasSubstr(".envrc.agentuser-aside"));
  EXPECT_FALSE(fs::exists(project / ".envrc"));
}

TEST_P(Versions, NeverRemoveTheOwnersUncommittedEdit) {
  const Agent agent = create();
  owner("echo edit >>.envrc").check();
  EXPECT_THAT(agent.sh("./ask.py remove .envrc; ./ask.py remove pkg/.envrc"),
              PrintsExactly("EPERM\ndone\n"));
  EXPECT_THAT(owner("cat .envrc"), PrintsExactly("new\nedit\n"));
}

}  // namespace
}  // namespace agentuser::lab
