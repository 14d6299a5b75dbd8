// The owner's configuration of package managers, git and ssh acts inside.
#include "setup_lab.h"

namespace agentuser::lab {
namespace {

class PackageManagers : public OwnersSetup {
 protected:
  PackageManagers() {
    publish_npm_package("first");
    publish_npm_package("second");
    publish_npm_package("third");
    ada.write(".npmrc", std::string("registry=") + kNpmRegistry + "\n");
    ada.write(project / "package.json",
              R"({"name": "myproj", "version": "1.0.0", "license": "MIT"})");
    ada.write(project / ".gitignore", "node_modules\n");
  }
};

TEST_F(PackageManagers, PnpmTakesTurnsWithItsOwner) {
  ada.install_node({"pnpm"});
  ada.run({"pnpm", "add", "first"}, {.cwd = project}).check();
  const std::string count = "find $(pnpm store path) -type f | wc -l";
  const std::string stored = ada.sh(count).text();
  const Agent agent = ada.create("myproj", {"--network", "allowlist"});
  EXPECT_THAT(agent.sh("pnpm add second >&2; pnpm exec second"), PrintsExactly("greetings\n"));
  EXPECT_EQ(ada.sh(count).text(), stored);
  EXPECT_THAT(ada.sh("pnpm add third >&2; pnpm exec second", {.cwd = project}),
              PrintsExactly("greetings\n"));
  expect_as_outside(agent, "pnpm store path; pnpm install >&2; pnpm exec third");
  EXPECT_THAT(ada.run({"git", "status", "--short"}, {.cwd = project}),
              PrintsExactly("?? .gitignore\n?? package.json\n?? pnpm-lock.yaml\n"));
}

TEST_F(PackageManagers, YarnAndBunUseTheOwnersRegistry) {
  ada.install_node({"yarn", "bun"});
  ada.write(".npmrc", "");
  ada.write(".yarnrc", std::string("registry \"") + kNpmRegistry + "\"\n");
  ada.write(".bunfig.toml", std::string("[install]\nregistry = '") + kNpmRegistry + "'\n");
  const Agent agent = ada.create("myproj", {"--network", "allowlist"});
  EXPECT_THAT(agent.sh("yarn add first >&2; yarn -s first"), PrintsExactly("greetings\n"));
  EXPECT_THAT(agent.sh("rm yarn.lock; bun add second >&2; bun run second"),
              PrintsExactly("greetings\n"));
}

TEST_F(PackageManagers, RunNoInstallScriptIfTheOwnerForbidsThem) {
  ada.install_node();
  publish_npm_package("scripted", R"("scripts": {"postinstall": "touch $INIT_CWD/ran"},)");
  const Agent agent = ada.create("myproj");
  const std::string install =
      "rm -rf ran node_modules; npm install --no-audit scripted >&2; ls ran";
  EXPECT_THAT(agent.sh(install), PrintsExactly("ran\n"));
  ada.sh("echo ignore-scripts=true >>.npmrc").check();
  stop();
  EXPECT_THAT(agent.sh(install), FailsWith("'ran': No such file"));
}

TEST_F(PackageManagers, PipKeepsEveryTrustedHost) {
  ada.write(".config/pip/pip.conf",
            "[global]\ntrusted-host =\n    one.example\n    two.example\ntimeout = 7\n"
            "[install]\nonly-binary = :all:\n");
  expect_as_outside(ada.create("myproj"),
                    "for key in global.trusted-host global.timeout install.only-binary; do pip "
                    "config get $key | xargs; done");
}

using GitSettings = OwnersSetup;

TEST_F(GitSettings, RunGlobalHooksAndApplyGlobalAttributes) {
  ada.write(".githooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep FORBIDDEN\n", 0755);
  ada.write(".config/git/attributes", "*.txt filter=shout\n");
  ada.write("scripts/shout", "#!/bin/sh\ntr a-z A-Z\n", 0755);
  ada.sh("git config --global core.hooksPath '~/.githooks'; git config --global filter.shout.clean "
         "~/scripts/shout")
      .check();
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.sh("echo forbidden >a.txt; git add a.txt; git commit -m a"),
              FailsWith("+FORBIDDEN"));
  EXPECT_THAT(agent.sh("echo fine >a.txt; git add a.txt; git commit -qm a; git show :a.txt"),
              PrintsExactly("FINE\n"));
}

TEST_F(GitSettings, KnowTheAliasAndHostKeyOfARemote) {
  // The lab's own list of host keys does not cover this name.
  const DnsName name("forge.test", {"198.51.100.11"});
  ada.write(".ssh/config", "Host work\n  HostName forge.test\n  User git\n");
  ada.run({"git", "remote", "add", "origin", "work:known.git"}, {.cwd = project}).check();
  root().sh("runuser -u git -- git init -q --bare /lab/git/known.git", {.cwd = "/"}).check();
  // The agent uses a key of its own, and so its own ssh.
  const Agent agent = ada.create("myproj", {"--set", "git.fetch=false"});
  authorize_on_git_server(
      agent.sh("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cat ~/.ssh/id_ed25519.pub")
          .text());
  EXPECT_THAT(agent.run({"git", "ls-remote"}), FailsWith("Host key verification failed"));
  ada.sh("ssh-keyscan -H forge.test >.ssh/known_hosts").check();
  stop();
  EXPECT_THAT(agent.run({"git", "ls-remote"}), Succeeds());
}

}  // namespace
}  // namespace agentuser::lab
