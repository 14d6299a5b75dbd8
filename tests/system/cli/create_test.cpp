// create, modify, destroy and `run --rm`, as their owner meets them.
#include <set>

#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Create : public testing::Test {
 protected:
  Create() { ada.write(project / "main.c", "int main;"); }

  [[nodiscard]] Result agentuser(const Arguments& arguments) const {
    return ada.agentuser(arguments, {.cwd = project});
  }

  /// All that an agent could leave behind.
  [[nodiscard]] std::string traces() const {
    return root()
        .sh("getent passwd; find /var/lib/agentuser -mindepth 2 -not -type d | sort; "
            "systemctl list-units --plain --no-legend 'agentuser-*-*' --state=active; "
            "getfacl --absolute-names --recursive " +
            project.string())
        .text();
  }

  Person ada{"ada"};
  fs::path project = ada.mkdir("src/site");
};

TEST_F(Create, SaysWhatTheAgentCanReachAndWhatToRunNext) {
  const auto program = ada.write(".local/bin/claude", "#!/bin/sh\necho started\n", 0755);
  ada.prepend_path(program.parent_path());
  const Result created =
      agentuser({"create", "site", "--network", "allowlist", "--allow", "Example.org"});
  EXPECT_THAT(created, PrintsThat(AllOf(HasSubstr("Created agent-site"), HasSubstr("~/src/site"),
                                        HasSubstr("allowlist"), HasSubstr("example.org"),
                                        testing::EndsWith("  ssh agent-site@localhost claude\n"
                                                          "  agentuser run site -- claude\n"))));
  EXPECT_THAT(created.err, Not(HasSubstr("\r")));
  EXPECT_THAT(ada.run({"ssh", "agent-site@localhost", "claude"}), PrintsExactly("started\n"));
}

TEST_F(Create, SuggestsSshOnlyWhileSshdListens) {
  const Change stopped("systemctl stop ssh", "systemctl start ssh");
  EXPECT_THAT(agentuser({"create", "site"}),
              PrintsThat(AllOf(HasSubstr("agentuser run site"), Not(HasSubstr("ssh agent-")))));
}

TEST_F(Create, ShowsProgressOnATerminal) {
  ada.sh("mkdir -p src/site/{1..60}; touch src/site/{1..60}/{1..500}").check();
  EXPECT_THAT(ada.run({"script", "-qec", "agentuser create site", "/dev/null"},
                      {.cwd = project, .env = {{"TERM", "xterm"}}}),
              PrintsThat(testing::ContainsRegex("[0-9]+\033\\[K.*\r\033\\[KCreated")));
}

TEST_F(Create, FromHomeMeansTheDirectoryOfThatName) {
  EXPECT_THAT(ada.agentuser({"create", "notes"}), FailsWith("/home/ada/notes does not exist"));
  ada.mkdir("notes");
  ASSERT_THAT(ada.agentuser({"create", "notes"}), Succeeds());
  EXPECT_THAT(ada.agentuser({"run", "notes", "--", "pwd"}), PrintsExactly("/home/ada/notes\n"));
}

TEST_F(Create, CanBeRepeatedButNotChanged) {
  const Arguments create{"create", "site", "--allow", "example.org", "--expires", "3d"};
  agentuser(create).check();
  const std::string before = traces();
  EXPECT_THAT(agentuser(create), Prints("exists already"));
  EXPECT_THAT(agentuser({"create", "site", "--network", "none"}), FailsWith("modify"));
  EXPECT_EQ(traces(), before);
}

TEST_F(Create, ADryRunPrintsThePlanAndChangesNothing) {
  const std::string before = traces();
  const auto plan = AllOf(HasSubstr("Nothing was changed"), HasSubstr("mode = \"none\""),
                          HasSubstr(project.string()), HasSubstr("TasksMax="));
  EXPECT_THAT(agentuser({"create", "site", "--dry-run", "--network", "none"}), PrintsThat(plan));
  EXPECT_THAT(agentuser({"run", "--rm", "--dry-run", "--network", "none", "--", "touch", "x"}),
              PrintsThat(plan));
  EXPECT_EQ(traces(), before);
  EXPECT_FALSE(fs::exists(ada.home() / ".ssh"));
  EXPECT_THAT(ada.sh("agentuser create site --dry-run | grep -c ' /etc/bash_completion.d$'",
                     {.cwd = project}),
              PrintsExactly("1\n"));

  const Agent agent = ada.create("site");
  EXPECT_NE(traces(), before);
  EXPECT_THAT(agentuser({"modify", "site", "--dry-run", "--network", "none"}), PrintsThat(plan));
  EXPECT_EQ(agent.status()["settings"]["network"]["mode"], "internet");
}

TEST_F(Create, BadInputNamesItsCauseAndLeavesNothing) {
  ada.write("broken.toml", "[limits]\nmemory = \n");
  ada.write("typo.toml", "[netwrok]\nmode = 'none'\n");
  const Person taken("agent-taken");
  const Change no_acls("mkdir /srv/ram; mount -t ramfs none /srv/ram; install -d -o ada /srv/ram/p",
                       "umount /srv/ram; rmdir /srv/ram");
  ada.mkdir("caf\xe9");
  const std::string before = traces();
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"My Site"}, "my-site"},
      {{"taken"}, "agent-taken"},
      {{"site", "missing"}, "/home/ada/src/site/missing"},
      {{"site", "main.c"}, "directory"},
      {{"site", "/home/ada"}, "home"},
      {{"site", "/etc"}, "/etc"},
      {{"site", "/srv/ram/p"}, "ACL"},
      {{"site", "/home/ada/caf\xe9"}, "UTF-8"},
      {{"site", "--config", "/home/ada/broken.toml"}, "broken.toml:2"},
      {{"site", "--config", "/home/ada/typo.toml"}, "network"},
      {{"site", "--config", "absent.toml"}, "absent.toml"},
      {{"site", "--config", "/dev/zero"}, "/dev/zero"},
      {{"site", "--memory", "lots"}, "lots"},
      {{"site", "--network", "intrnet"}, "internet"},
      {{"site", "--preset", "cluade"}, "claude"},
      {{"site", "--expose", "/root"}, "/root"},
      {{"site", "--set", "limits.memroy=1G"}, "memory"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Result result = agentuser(concat({"create"}, arguments));
    EXPECT_THAT(result, AllOf(ExitsWith(1), FailsWith(cause)));
    EXPECT_EQ(result.out, "");
  }
  EXPECT_EQ(traces(), before);
}

TEST_F(Create, ListFlagsAddWhileSetAndConfigReplace) {
  const auto config = ada.write("a.toml", "\xef\xbb\xbf[network]\r\nallow = ['file.example']\r\n");
  const Agent agent = ada.create("site", {"--config", config, "--allow", "flag.example"});
  const auto after = [&](const Arguments& flags) {
    agentuser(concat({"modify", "site"}, flags)).check();
    return agent.status()["settings"]["network"]["allow"].get<std::set<std::string>>();
  };
  using Hosts = std::set<std::string>;
  EXPECT_EQ(after({"--allow", "b.example"}), (Hosts{"file.example", "flag.example", "b.example"}));
  EXPECT_EQ(after({"--set", "network.allow=c.example"}), Hosts{"c.example"});
  EXPECT_EQ(after({"--config", config}), Hosts{"file.example"});
}

TEST_F(Create, ModifySaysWhenAChangeWaitsForARestart) {
  const Agent agent = ada.create("site");
  const auto data = ada.write("data/table.csv", "1,2");
  agent.sh("sleep 600 &").check();
  EXPECT_THAT(agentuser({"modify", "site", "--expose", "~/data"}), Prints("agentuser stop site"));
  EXPECT_THAT(agent.run({"cat", data}), FailsWith("No such file"));
  agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.run({"cat", data}), PrintsExactly("1,2"));
}

TEST_F(Create, SyncAndDestroyReturnTheFiles) {
  const std::string before = traces();
  const Agent agent = ada.create("site");
  // The files stay the agent's while it has a process.
  const Process login = agent.start(bash("touch new; echo made; exec sleep infinity"));
  login.wait_for_output("made");
  const Arguments owner{"stat", "--format=%U", project / "new"};
  EXPECT_THAT(ada.run(owner), PrintsExactly("agent-site\n"));
  EXPECT_THAT(agentuser({"sync", "site"}), Prints("Synced"));
  EXPECT_THAT(ada.run(owner), PrintsExactly("ada\n"));
  fs::remove(project / "new");
  EXPECT_THAT(agentuser({"destroy", "site"}), PrintsExactly("Destroyed agent-site.\n"));
  EXPECT_EQ(traces(), before);
  EXPECT_THAT(agentuser({"destroy", "site"}), ExitsWith(1));
}

TEST_F(Create, RunRmLastsForOneCommand) {
  const std::string before = traces();
  const Result result = agentuser({"run", "--rm", "--set", "env.WORD=hello", "--", "sh", "-c",
                                   "echo $WORD $USER >new; exit 6"});
  EXPECT_THAT(result, ExitsWith(6));
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(ada.sh("cat new; stat -c %U new; rm new", {.cwd = project}),
              PrintsExactly("hello agent-site\nada\n"));
  EXPECT_EQ(traces(), before);
}

TEST_F(Create, RunRmCleansUpWhenKilled) {
  const std::string before = traces();
  const Process run = ada.start(
      {"agentuser", "run", "--rm", "--", "sh", "-c", "trap '' HUP; echo ready; sleep 600"},
      {.cwd = project});
  run.wait_for_output("ready");
  EXPECT_NE(traces(), before);
  run.kill(SIGKILL);
  EXPECT_TRUE(eventually(
      [&] {
        return root().run({"id", "agent-site"});
      },
      FailsWith("no such user")));
  EXPECT_TRUE(eventually([&] { return ada.agentuser({"list"}); }, PrintsExactly("")));
  EXPECT_TRUE(eventually([&] { return traces(); }, testing::Eq(before)));
}

}  // namespace
}  // namespace agentuser::lab
