// An agent that release 0.1.0 made gets nothing that has been added since, and a new agent does.
#include "bridge/desktop.h"
#include "bridge/forge.h"
#include "previous_release.h"

namespace agentuser::lab {
namespace {

/// Checks an agent in the sandbox that 0.1.0 started, in a new one, and after a `modify`, which
/// stores its settings anew.
void at_each_stage(const Person& owner, const Agent& agent, const std::function<void()>& check) {
  const auto stage = [&](const char* name) {
    SCOPED_TRACE(name);
    check();
  };
  stage("in the old sandbox");
  owner.agentuser({"stop", agent.name()}).check();
  stage("in a new sandbox");
  owner.agentuser({"modify", agent.name(), "--set", "env.STAGE=test"}).check();
  owner.agentuser({"stop", agent.name()}).check();
  stage("after modify");
}

TEST_F(Upgrade, LendsAnAgentNoGitCredentials) {
  const Forge forge;
  const Person ada("ada");
  store_token(ada);
  for (const char* name : {"src/old", "src/new"})
    ada.run({"git", "clone", "-q", Forge::url(Transport::kHttps, "app"), name}).check();
  const Agent old = ada.create("old");
  const Process login = keep_busy(old);
  upgrade();
  const PolicyFile policy("defaults.git = {push = '*', force_push = true}");

  const std::array uses{"git fetch", "git push origin HEAD:agent/fix",
                        "git commit -q --amend -m Other; git push --force origin HEAD:main"};
  const std::string before = forge.contents();
  at_each_stage(ada, old, [&] {
    for (const char* use : uses) EXPECT_THAT(old.sh(use), FailsWith("could not read Username"));
  });
  EXPECT_EQ(forge.contents(), before);
  const Agent added = ada.create("new");
  for (const char* use : uses) EXPECT_THAT(added.sh(use), Succeeds());
}

TEST_F(Upgrade, LendsAnAgentNoDesktop) {
  Person ada("ada");
  const Desktop desktop(ada, 71);
  const Process holder =
      desktop.copy(ada.write("shot.png", "\x89PNG\r\n\x1a\npicture"), "image/png");
  const Agent old = ada.create("old", {"--network", "ask"});
  const Process login = keep_busy(old);
  upgrade();
  const PolicyFile policy("defaults.desktop = {open_urls = 'always', clipboard = 'always'}");

  const std::string clients = "/usr/libexec/agentuser/bridge-clients/";
  const std::string open = clients + "xdg-open https://example.org/$AGENTUSER_NAME";
  const std::string paste = clients + "xclip -selection clipboard -o -t image/png";
  const Arguments connect{"curl", "-sS", "https://example.net/"};
  at_each_stage(ada, old, [&] {
    EXPECT_THAT(old.sh(open), FailsWith("No such file or directory"));
    EXPECT_THAT(old.sh(paste), FailsWith("No such file or directory"));
    EXPECT_THAT(old.run(connect), FailsWith("Could not resolve host"));
  });

  const Agent added = ada.create("new", {"--network", "ask"});
  EXPECT_THAT(added.sh(open), Succeeds());
  EXPECT_TRUE(eventually([&] { return desktop.opened(); }, "https://example.org/new\n"));
  EXPECT_THAT(added.sh(paste), Prints("picture"));
  Process waiting = added.start(connect);
  ASSERT_TRUE(desktop.press("new is waiting to connect", "Allow once"));
  EXPECT_THAT(waiting.wait(), Prints("hello from example.net"));
  EXPECT_THAT(desktop.notifications(), Not(HasSubstr("old is waiting")));
}

TEST_F(Upgrade, LendsAnAgentNoSignIn) {
  Person ada("ada");
  const fs::path claude =
      ada.write("bin/claude",
                "#!/bin/sh\nmkdir -p ~/.claude; echo token >~/.claude/.credentials.json\n", 0755);
  ada.prepend_path(claude.parent_path());
  const Agent old = ada.create("old", {"--preset", "claude"});
  const Process login = keep_busy(old);
  upgrade();
  ASSERT_THAT(ada.agentuser({"login", "claude"}), Prints("Signed in"));

  const Arguments read{"cat", "/run/agentuser/sign-in/claude/.credentials.json"};
  at_each_stage(ada, old,
                [&] { EXPECT_THAT(old.run(read), FailsWith("No such file or directory")); });
  EXPECT_THAT(ada.create("new", {"--preset", "claude"}).run(read), Prints("token"));
}

TEST_F(Upgrade, GivesAnAgentNoneOfItsOwnersDefaults) {
  const Person ada("ada");
  const Agent old = ada.create("old", {"--network", "allowlist"});
  const Process login = keep_busy(old);
  upgrade();
  const fs::path notes = ada.write("data/notes", "private");
  ada.write(".config/agentuser/defaults.toml",
            "files.expose = ['~/data']\nnetwork.allow = ['example.net']\n");

  const Arguments connect{"curl", "-sS", "http://example.net/"};
  at_each_stage(ada, old, [&] {
    EXPECT_THAT(old.run({"cat", notes}), FailsWith("No such file or directory"));
    EXPECT_THAT(old.run(connect), FailsWith("Could not resolve host"));
  });
  const Agent added = ada.create("new", {"--network", "allowlist"});
  EXPECT_THAT(added.run({"cat", notes}), Prints("private"));
  EXPECT_THAT(added.run(connect), Prints("hello"));
}

// Release 0.1.0 ignored this variable while it had a key for the provider.
TEST_F(Upgrade, SendsAKeyToNoOtherProvider) {
  const KeyEcho provider("api.anthropic.com");
  const KeyEcho company("gateway.example.org");
  const Person ada("ada");
  const auto create_with_key = [&](const std::string& name) {
    Agent agent = ada.create(name, {"--network", "allowlist", "--set",
                                    "env.ANTHROPIC_BASE_URL=https://gateway.example.org"});
    ada.agentuser({"secret", "set", name, "ANTHROPIC_API_KEY"}, {.input = "sk-" + name}).check();
    return agent;
  };
  const Agent old = create_with_key("old");
  const Process login = keep_busy(old);
  const std::string call = "curl -sS $ANTHROPIC_BASE_URL";
  EXPECT_THAT(old.sh(call), Prints("api.anthropic.com got sk-old"));
  upgrade();

  at_each_stage(ada, old, [&] { EXPECT_THAT(old.sh(call), FailsWith("Could not resolve host")); });
  EXPECT_THAT(create_with_key("new").sh(call), Prints("gateway.example.org got sk-new"));
}

TEST_F(Upgrade, GivesAnAgentNoRoot) {
  const Person ada("ada");
  const Agent old = ada.create("old");
  const Process login = keep_busy(old);
  upgrade();
  const Change system(fs::path(kSource) / "tests/system/root/copy-system",
                      "umount --lazy /usr /var/lib/dpkg; rm -r /srv/.system");
  const PolicyFile policy("defaults.sandbox.root = 'containers'");

  const Arguments become_root{"sudo", "id", "-u"};
  at_each_stage(ada, old,
                [&] { EXPECT_THAT(old.run(become_root), FailsWith("this agent has no root")); });
  EXPECT_THAT(ada.create("new").run(become_root), PrintsExactly("0\n"));
  ada.agentuser({"stop", "--all"}).check();
}

}  // namespace
}  // namespace agentuser::lab
