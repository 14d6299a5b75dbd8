// The daemon is killed in the middle of its operations.
#include <random>

#include "support/crashes.h"

namespace agentuser::lab {
namespace {

using Clock = std::chrono::steady_clock;

class Crash : public testing::Test {
 protected:
  void SetUp() override {
    ada.sh("mkdir -p site; cd site; for d in {1..12}; do mkdir $d; for f in {1..25}; do echo $d$f "
           "> $d/$f; done; done; "
           "chmod 600 1/*; chmod 755 2/*; setfacl -m u:nobody:r 3/*; echo from the agent > made")
        .check();
    original = snapshot();
  }

  /// Contents, owners, modes and ACLs. The agent's file is compared apart, since its mode is its
  /// own.
  std::string snapshot() const {
    return ada
        .sh("cd site; find . ! -name made | sort | xargs getfacl -n | md5sum; cat */* made | "
            "md5sum; "
            "stat -c %U made; getfacl -sn made")
        .text();
  }

  static std::string phase() { return phase_of("site"); }

  Arguments command_for(const std::string& operation) const {
    if (operation == "create") return {"agentuser", "create", "site", "site"};
    if (operation == "destroy") return {"agentuser", "destroy", "site"};
    return {"agentuser", "modify", "site", "--share", mapped ? "acl" : "mapped"};
  }

  void expect_whole_or_gone() {
    ASSERT_TRUE(eventually(phase, testing::AnyOf("ready", "gone")));
    exists = phase() == "ready";
    if (exists) {
      mapped = agent.status()["settings"]["share"] == "mapped";
      ASSERT_THAT(
          agent.sh("cat */* >/dev/null; test -w 12/25; rm made; echo from the agent > made"),
          Succeeds());
    } else {
      ASSERT_EQ(remains_of_agents(), "");
    }
    if (!exists || mapped) ASSERT_EQ(snapshot(), original);
  }

  Person ada{"ada"};
  Agent agent{ada, "site", ada.home() / "site"};
  std::string original;
  bool exists = false;
  bool mapped = false;
};

TEST_F(Crash, AtEachFailpointOfCreateUndoesIt) {
  for (const char* failpoint :
       {"recorded", "marked", "account-added", "admitted", "key-authorized"}) {
    SCOPED_TRACE(failpoint);
    crash_daemon_at(failpoint, ada, command_for("create"));
    ASSERT_TRUE(eventually(phase, "gone"));
    ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
  }
}

TEST_F(Crash, AtEachFailpointOfModifyFinishesIt) {
  ada.run(command_for("create")).check();
  ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
  for (const char* failpoint : {"recorded", "handed-back", "released", "admitted"}) {
    // Each failpoint is met on the way to `mapped`, and again on the way back.
    for (const bool to_mapped : {true, false}) {
      SCOPED_TRACE(std::string(failpoint) + (to_mapped ? ", to mapped" : ", to acl"));
      crash_daemon_at(failpoint, ada, command_for("modify"));
      ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
      ASSERT_TRUE(exists);
      ASSERT_EQ(mapped, to_mapped);
    }
  }
}

TEST_F(Crash, InModifyLeavesTheRecordedKeyInForce) {
  ada.run(command_for("create")).check();
  // A change of owner leaves no key, until the new owner's first `modify`.
  ASSERT_TRUE(fs::remove("/var/lib/agentuser/keys/" + std::to_string(agent.uid())));
  EXPECT_THAT(agent.ssh({"true"}), FailsWith("Permission denied"));
  crash_daemon_at("admitted", ada, command_for("modify"));
  ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
  EXPECT_THAT(agent.ssh({"true"}), Succeeds());
}

TEST_F(Crash, AtEachFailpointOfDestroyFinishesIt) {
  for (const char* failpoint :
       {"recorded", "handed-back", "released", "account-deleted", "account-removed"}) {
    SCOPED_TRACE(failpoint);
    ada.run(command_for("create")).check();
    ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
    crash_daemon_at(failpoint, ada, command_for("destroy"));
    ASSERT_TRUE(eventually(phase, "gone"));
    ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
  }
}

TEST_F(Crash, InTheMiddleOfAStartAdmitsNoLoginAndTheNextStartWorks) {
  ada.run(command_for("create")).check();
  crash_daemon_at("init-started", ada, {"agentuser", "run", "site", "--", "touch", "entered"},
                  kLoginCutShort);
  EXPECT_FALSE(fs::exists(agent.project() / "entered"));
  EXPECT_THAT(agent.run({"touch", "entered"}), Succeeds());
  EXPECT_TRUE(fs::exists(agent.project() / "entered"));
}

TEST_F(Crash, AtTwoHundredPointsLeavesTheAgentWholeOrGone) {
  // Each delay is a random part of what that operation takes on this machine.
  std::map<std::string, Clock::duration> duration;
  for (const std::string operation : {"create", "modify", "destroy"}) {
    const auto start = Clock::now();
    ada.run(command_for(operation)).check();
    duration[operation] = Clock::now() - start;
    expect_whole_or_gone();
  }
  std::mt19937 random(20260101);
  std::map<std::string, int> interrupted;
  for (int point = 0; point < 200; ++point) {
    // Most creations that are cut short are undone, which would leave few turns to the others.
    if (!exists && random() % 3 != 0) {
      ada.run(command_for("create")).check();
      ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
    }
    const std::string operation = !exists ? "create" : random() % 3 == 0 ? "destroy" : "modify";
    const auto delay = duration[operation] * static_cast<int>(random() % 100) / 100;
    SCOPED_TRACE("point " + std::to_string(point) + ", in " + operation);
    if (!kill_daemon_during(ada, command_for(operation), delay).ok()) ++interrupted[operation];
    ASSERT_NO_FATAL_FAILURE(expect_whole_or_gone());
  }
  for (const std::string operation : {"create", "modify", "destroy"}) {
    EXPECT_GT(interrupted[operation], 0) << operation;
    std::printf("%s was cut short %d times\n", operation.c_str(), interrupted[operation]);
  }
}

}  // namespace
}  // namespace agentuser::lab
