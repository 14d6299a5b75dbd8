// Which process has which rights, and what happens when the planner is not there.
#include "administration.h"

namespace agentuser::lab {
namespace {

class Privilege : public testing::Test {
 protected:
  /// One line of /proc/PID/status, without its name.
  static std::string status_of(const std::string& pid, const std::string& line) {
    return root().sh("sed -n 's/^" + line + ":\\s*//p' /proc/" + pid + "/status").text();
  }

  static std::string main_process(const std::string& unit) {
    return root().run({"systemctl", "show", "--value", "--property=MainPID", unit}).text();
  }

  static std::string process_of(const std::string& user, const std::string& program) {
    return root()
        .run({"pgrep", "--oldest", "--uid", user, "--full", "^/usr/libexec/agentuser/" + program})
        .text();
  }

  static Change without_planner() {
    const std::string units = " agentuserd-planner.{socket,service}";
    return {"systemctl mask --runtime --now" + units,
            "systemctl unmask --runtime" + units + "; systemctl start agentuserd-planner.socket"};
  }

  Person ada{"ada"};
  Agent agent = ada.create("site");
};

TEST_F(Privilege, OptionsAreNotParsedBeforePolkitSaysYes) {
  const Person eve("eve", {});
  const auto call = [](const User& caller) {
    return caller.run({"dbus-send", "--system", "--print-reply", "--dest=org.agentuser.Manager1",
                       "/org/agentuser/Manager1", "org.agentuser.Manager1.List",
                       "string:", "string:{not json"});
  };
  EXPECT_THAT(call(ada), FailsWith("is not valid JSON"));
  EXPECT_THAT(call(eve), FailsWith("not authorised"));
}

TEST_F(Privilege, ThePlannerHasAUidOfItsOwnAndNoCapability) {
  const std::string planner = main_process("agentuserd-planner");
  const uid_t uid = static_cast<uid_t>(std::stoul(status_of(planner, "Uid")));
  EXPECT_THAT(uid, Not(AnyOf(0U, ada.uid(), agent.uid())));
  EXPECT_EQ(status_of(planner, "CapBnd"), "0000000000000000");
}

TEST_F(Privilege, OnlyRootReachesThePlannerAndTheSessionService) {
  for (const std::string socket : {"planner.socket,type=1", "session.socket,type=5"}) {
    const Arguments connect{"socat", "-u", "/dev/null", "UNIX-CONNECT:/run/agentuser/" + socket};
    EXPECT_THAT(root().run(connect), Succeeds());
    EXPECT_THAT(ada.run(connect), FailsWith("Permission denied"));
  }
}

TEST_F(Privilege, APolicyThatOnlyRootCanReadStillBinds) {
  const PolicyFile policy("[ceiling]\nnetwork_modes = [\"none\", \"internet\"]\n");
  root().run({"chmod", "600", PolicyFile::kPath}).check();
  EXPECT_THAT(ada.agentuser({"modify", "site", "--network", "host"}),
              FailsWith("ceiling.network_modes"));
  EXPECT_THAT(ada.agentuser({"modify", "site", "--network", "none"}), Succeeds());
}

TEST_F(Privilege, TheKeeperAndInitLackTheCapabilitiesThatTheyDoNotNeed) {
  const Process login = keep_busy(agent);
  for (const std::string part : {"sandbox", "keeper"}) {
    const std::string unit = "agentuser-" + part + "-" + std::to_string(agent.uid());
    EXPECT_THAT(root().run({"systemctl", "show", "--value", "-p", "CapabilityBoundingSet", unit}),
                PrintsThat(AllOf(HasSubstr("cap_sys_admin"), Not(HasSubstr("cap_sys_module")),
                                 Not(HasSubstr("cap_net_raw")))));
  }
}

TEST_F(Privilege, LoginsDoNotInheritTheDaemonsRestrictions) {
  EXPECT_THAT(root().sh("systemctl show -p MemoryDenyWriteExecute -p LockPersonality agentuserd"),
              PrintsThat(Not(HasSubstr("=no"))));
  EXPECT_THAT(agent.run({"setarch", "--addr-no-randomize", "python3", "-c",
                         "import mmap; mmap.mmap(-1, 4096, prot=7)"}),
              Succeeds());
}

TEST_F(Privilege, ProgramsThatRootExecutesCannotBeLookedIntoByTheirUser) {
  const Process login = keep_busy(agent);
  const Process plain = ada.start({"sleep", "infinity"});
  const auto look_into = [&](const std::string& pid) {
    return ada.run({"ls", "/proc/" + pid + "/fd"});
  };
  ASSERT_TRUE(eventually(
      [&] {
        return root().run({"pgrep", "--uid", "ada", "-x", "sleep"});
      },
      Succeeds()));
  EXPECT_THAT(look_into(root().run({"pgrep", "--uid", "ada", "-x", "sleep"}).text()), Succeeds());
  const std::string keeper = process_of("ada", "agentuser-keeper-owner");
  EXPECT_THAT(look_into(keeper), FailsWith("Permission denied"));
  EXPECT_THAT(agent.sh("ls /proc/self/fd"), Succeeds());
  // The sandbox's /proc hides a process that its reader could not trace.
  EXPECT_THAT(agent.sh("ls /proc/1/fd"), FailsWith("No such file or directory"));

  // The group that guarded each through its exec is gone afterwards.
  for (const std::string& pid : {keeper, process_of(agent.user(), "agentuser-reaper"),
                                 process_of(agent.user(), "agentuser-supervisor")}) {
    EXPECT_THAT(status_of(pid, "Gid"), Not(HasSubstr("65535")));
    EXPECT_EQ(status_of(pid, "CapPrm"), "0000000000000000");
  }
}

TEST_F(Privilege, WithoutThePlannerAWarmLoginWorksAndNoSandboxStarts) {
  const Agent stopped = ada.create("other");
  const Process login = keep_busy(agent);
  {
    const Change masked = without_planner();
    // Each of these wakes the housekeeping, which must leave a sandbox alone if nothing changed.
    ada.agentuser({"freeze", "site"}).check();
    ada.agentuser({"thaw", "site"}).check();
    EXPECT_THAT(agent.run({"echo", "inside"}), Prints("inside"));
    EXPECT_THAT(agent.ssh({"echo", "inside"}), Prints("inside"));
    EXPECT_THAT(stopped.run({"true"}), FailsWith("agentuser-planner does not answer"));
    EXPECT_THAT(ada.agentuser({"doctor"}), FailsWith("unmask agentuserd-planner.socket"));
    EXPECT_THAT(ada.agentuser({"list"}), Prints("running"));
    EXPECT_TRUE(has_processes(agent));

    // An owner can always take an agent away.
    EXPECT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
    EXPECT_FALSE(has_account("site"));
  }
  EXPECT_THAT(stopped.run({"true"}), Succeeds());
}

TEST_F(Privilege, WithoutThePlannerASandboxInHostModeStops) {
  ada.agentuser({"modify", "site", "--network", "host"}).check();
  const Process login = keep_busy(agent);
  const Agent other = ada.create("other");
  const Process other_login = keep_busy(other);
  const Change masked = without_planner();
  // This wakes the housekeeping, as a new address of the workstation would.
  ada.agentuser({"freeze", "other"}).check();
  ada.agentuser({"thaw", "other"}).check();
  EXPECT_TRUE(eventually([&] { return !has_processes(agent); }));
  EXPECT_THAT(other.run({"echo", "inside"}), Prints("inside"));
}

TEST_F(Privilege, StatusShowsTheGrantedSettingsWhileThePolicyIsRefused) {
  const PolicyFile policy("[defaults.network]\nmode = \"none\"\n");
  const Agent quiet = ada.create("quiet");
  root().run({"chmod", "666", PolicyFile::kPath}).check();
  EXPECT_THAT(quiet.run({"true"}), FailsWith(PolicyFile::kPath));
  EXPECT_EQ(quiet.status()["settings"]["network"]["mode"], "none");
}

TEST_F(Privilege, WithoutThePlannerAChangedPolicyStopsWhatIsRunning) {
  const Process login = keep_busy(agent);
  const Change masked = without_planner();
  EXPECT_THAT(agent.run({"true"}), Succeeds());
  const PolicyFile policy("[ceiling]\ndeny = [\"example.org\"]\n");
  EXPECT_TRUE(eventually([&] { return !has_processes(agent); }));
  EXPECT_THAT(agent.run({"true"}), FailsWith("agentuser-planner does not answer"));
}

}  // namespace
}  // namespace agentuser::lab
