// Crashes, full disks and damage lose nothing, and harm neither the project nor a login.
#include "history/history_lab.h"
#include "support/crashes.h"

namespace agentuser::lab {
namespace {

TEST_P(History, AKilledUndoOrRedoIsFinishedByRepeatingIt) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  const OwnersFailpoints failpoints;
  const Process login = keep_busy(agent);
  agent.sh("echo first >first").check();
  const std::string before = tree();
  agent
      .sh("git commit -qam Agent; rm -r src notes.txt; echo file >src; mkdir new; echo a >new/a; "
          "echo b >first")
      .check();
  const std::string after = tree();
  for (const char* point : {"planned", "removed", "staged", "placed", "applied"}) {
    for (const std::string verb : {"undo", "redo"}) {
      SCOPED_TRACE(verb + " " + point);
      static_cast<void>(OwnersFailpoints::arm(ada, std::string("undo-") + point));
      EXPECT_THAT(command({verb}), ExitsWith(128 + SIGKILL));
      EXPECT_EQ(agent.status().at("state"), "frozen");
      EXPECT_THAT(command({verb}), Prints("Finished the interrupted " + verb + " of step 2"));
      EXPECT_EQ(tree(), verb == "undo" ? before : after);
      EXPECT_EQ(agent.status().at("state"), "running");
    }
  }
  command({"freeze"}).check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_EQ(agent.status().at("state"), "frozen");
}

TEST_P(History, AKilledKeeperLosesNothing) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  const OwnersFailpoints failpoints;
  const Process login = keep_busy(agent);
  const std::string before = tree();
  // undo waits for a restarting keeper only while its socket has a name.
  command({"history"}).check();
  const Process watcher =
      ada.start({"perl", "-e", "1 while -S $ARGV[0]", ada.sh("find ~ -name keeper.socket").text()});
  for (const char* point : {"noted", "copied", "recorded"}) {
    SCOPED_TRACE(point);
    command({"history"}).check();
    const fs::path armed = OwnersFailpoints::arm(ada, std::string("history-") + point);
    agent.run({"mv", "notes.txt", "src/main.c"}).check();
    ASSERT_TRUE(eventually([&] { return !fs::exists(armed); }));
    EXPECT_THAT(command({"undo"}), Succeeds());
    EXPECT_EQ(tree(), before);
  }
  EXPECT_TRUE(watcher.running());
}

TEST_P(AclHistory, WhatChangedWhileNoKeeperRanIsUndoneOnlyByForce) {
  owner("echo mine >notes.txt").check();
  const Agent agent = create();
  const Process login = keep_busy(agent);
  const std::string unit = "agentuser-keeper-" + std::to_string(agent.uid());
  root().sh("systemctl kill --signal=STOP " + unit).check();
  owner("echo more >>notes.txt").check();
  root().sh("systemctl kill --signal=KILL " + unit).check();
  EXPECT_THAT(command({"undo"}), FailsWith("doubtful  notes.txt"));
  EXPECT_EQ(ada.read(project / "notes.txt"), "mine\nmore\n");
  EXPECT_THAT(command({"undo", "--force", "notes.txt"}), Succeeds());
  EXPECT_EQ(ada.read(project / "notes.txt"), "mine\n");
}

TEST_P(AclHistory, AFullDiskStopsTheRecordingAndSaysSo) {
  const std::string state = ada.mkdir(".local/state");
  const Change disk("mount -t tmpfs -o size=16m,uid=ada,mode=700 none " + state,
                    "umount -l " + state);
  owner("echo mine >notes.txt").check();
  const Agent agent = create();
  agent.sh("touch first").check();
  ada.sh("cat /dev/zero >.local/state/filler || true").check();
  const Result run = agent.sh("echo written >second");
  EXPECT_THAT(run, Succeeds());
  EXPECT_THAT(run.err, HasSubstr("the history has stopped"));
  EXPECT_THAT(said(agent, "warnings")(), HasSubstr("no history is being recorded"));
  EXPECT_THAT(agent.sh("cat second notes.txt"), PrintsExactly("written\nmine\n"));

  ada.sh("rm .local/state/filler").check();
  agent.sh("rm notes.txt").check();
  EXPECT_THAT(said(agent, "warnings")(), Not(HasSubstr("history")));
  EXPECT_THAT(command({"undo"}), Prints("restored  notes.txt"));
}

TEST_P(AclHistory, ALoginThatWentUnrecordedIsNotTakenForTheOwner) {
  owner("echo mine >notes.txt").check();
  const Agent agent = create();
  ada.run({"chmod", "0", store() + "/lock"}).check();
  agent.sh("echo agent >notes.txt").check();
  command({"stop"}).check();
  ada.run({"chmod", "600", store() + "/lock"}).check();
  agent.sh("true").check();
  EXPECT_THAT(command({"undo"}), FailsWith("doubtful  notes.txt"));
  EXPECT_THAT(command({"undo", "--force", "notes.txt"}), Succeeds());
  EXPECT_EQ(ada.read(project / "notes.txt"), "mine\n");
}

TEST_P(AclHistory, ADamagedStoreIsNamedAndNeverWrittenToTheProject) {
  owner("echo mine >notes.txt").check();
  const Agent agent = create();
  agent.sh("echo agent >notes.txt").check();
  command({"stop"}).check();
  const std::string database = store() + "/history.db";
  const std::string swap_contents = R"py(import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db:
    db.execute("update pieces set data = (select data from pieces where contents = 2)"))py";
  ada.run({"python3", "-c", swap_contents, database}).check();
  EXPECT_THAT(command({"undo"}), FailsWith("its copy in the history is damaged"));
  EXPECT_THAT(owner("cat notes.txt; ls -A"), PrintsExactly("agent\nnotes.txt\n"));

  ada.write(database, std::string(8192, 'x'));
  EXPECT_THAT(agent.sh("cat notes.txt"), Prints("agent"));
  EXPECT_THAT(said(agent, "warnings")(), HasSubstr("the history is damaged"));
  EXPECT_THAT(command({"history"}), FailsWith("rm -r " + store()));
  ada.run({"rm", "-r", store()}).check();
  agent.sh("rm notes.txt").check();
  EXPECT_THAT(command({"undo"}), Prints("restored  notes.txt"));
}

TEST_P(AclHistory, AProjectWithTooManyFilesIsNamed) {
  const std::string path = project.string();
  const Change memory("mount -t tmpfs -o mode=755,uid=ada,gid=ada,nr_inodes=1m none " + path,
                      "umount -l " + path);
  owner("mkdir data; cd data; seq 100001 | xargs touch").check();
  EXPECT_THAT(try_create().err, HasSubstr("more than 100,000 files"));
  owner("echo data >.gitignore").check();
  EXPECT_THAT(command({"sync"}).check().err, Not(HasSubstr("100,000")));
  command({"destroy", "site"}).check();
}

}  // namespace
}  // namespace agentuser::lab
