// Wherever the owner installed a program, it runs inside.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

std::string prints(const std::string& word) { return "#!/bin/sh\necho " + word + "\n"; }

/// A program as `npm install -g` leaves it, which names itself and its Node.
void install_package(const Person& owner, const fs::path& prefix, const std::string& version) {
  owner.sh("rm -rf lib/node_modules/helper", {.cwd = prefix}).check();
  owner.write(prefix / "lib/node_modules/helper/cli.js",
              "#!/usr/bin/env node\nconsole.log('" + version + "', process.execPath)\n", 0755);
  owner.run({"ln", "-sf", "../lib/node_modules/helper/cli.js", prefix / "bin/helper"}).check();
}

TEST(Programs, RunUnderNvmThroughEachKindOfUpgrade) {
  Person ada("ada");
  const fs::path node = ada.install_node();
  install_package(ada, node, "one");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.ssh({"helper"}), Prints("one " + (node / "bin/node").string()));
  EXPECT_THAT(agent.ssh({"bash", "-lc", "helper"}), Prints("one " + (node / "bin/node").string()));

  install_package(ada, node, "two");
  EXPECT_THAT(agent.ssh({"helper"}), Prints("two"));

  const fs::path newer = node.parent_path() / "v99.0.0";
  ada.agentuser({"stop", "myproj"}).check();
  ada.run({"mv", node, newer}).check();
  EXPECT_THAT(agent.ssh({"helper"}), Prints("two " + (newer / "bin/node").string()));
}

TEST(Programs, FollowANativeInstallersUpgradeWhileRunning) {
  Person ada("ada");
  const fs::path versions = ada.mkdir(".local/share/claude/versions");
  const fs::path history = ada.write(".local/share/fish/fish_history", "private");
  ada.prepend_path(ada.mkdir(".local/bin"));
  ada.run({"cp", "-L", tool("claude") / "bin/claude", versions / "2.0.0"}).check();
  ada.run({"ln", "-s", versions / "2.0.0", ".local/bin/claude"}).check();
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.ssh({"claude", "--version"}), Prints("Claude Code"));
  EXPECT_THAT(ada.run({"cat", history}), Prints("private"));
  EXPECT_THAT(agent.run({"cat", history}), FailsWith("No such file"));

  ada.run({"ln", "-sf", ada.write(versions / "2.0.1", prints("newer"), 0755), ".local/bin/claude"})
      .check();
  EXPECT_THAT(agent.ssh({"claude"}), Prints("newer"));
}

TEST(Programs, RunFromOptAndFromAVirtualEnvironment) {
  Person ada("ada");
  const Change opt("install -D /dev/stdin /opt/vendor/bin/vendor <<<'echo from opt'",
                   "rm -r /opt/vendor");
  ada.prepend_path("/opt/vendor/bin");
  ada.prepend_path(ada.mkdir(".local/bin"));
  ada.sh(R"(venv=~/.local/share/pipx/venvs/tidy
            python3 -m venv --without-pip $venv
            echo 'print("from a venv")' >$(echo $venv/lib/*/site-packages)/tidy_core.py
            printf '#!%s\nimport tidy_core\n' $venv/bin/python | install /dev/stdin $venv/bin/tidy
            ln -s $venv/bin/tidy ~/.local/bin)")
      .check();
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.ssh({"bash", "-lc", "vendor; tidy"}), PrintsExactly("from opt\nfrom a venv\n"));
}

TEST(Programs, RunWhenInstalledUnderAStrictUmask) {
  Person ada("ada");
  ada.write(".apps/helper-1.0/bin/helper", prints("strict"), 0700);
  const fs::path key = ada.write(".apps/helper-1.0/licence.key", "private", 0600);
  ada.sh("chmod -R go= .apps").check();
  ada.prepend_path(ada.home() / ".apps/helper-1.0/bin");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.ssh({"helper"}), Prints("strict"));
  EXPECT_THAT(ada.run({"cat", key}), Prints("private"));
  EXPECT_THAT(agent.run({"cat", key}), FailsWith("Permission denied"));
}

TEST(Programs, RunInASymlinkedHome) {
  Person ada("ada");
  const Change moved("mv /home/ada /srv/ada && ln -s /srv/ada /home/ada",
                     "rm /home/ada && mv /srv/ada /home/ada");
  ada.write("bin/helper", "#!/home/ada/.runtime/run\n", 0755);
  ada.write(".runtime/run", prints("interpreted"), 0755);
  ada.prepend_path("/home/ada/bin");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.ssh({"helper"}), Prints("interpreted"));
  ada.agentuser({"destroy", "myproj"}).check();
}

TEST(Programs, ThatTheAgentPlantsOnTheOwnersPathShareNothing) {
  Person ada("ada");
  const fs::path hidden = ada.write("private/bin/secret", prints("private"), 0755);
  ada.prepend_path(ada.mkdir("src/myproj/bin"));
  const Agent agent = ada.create("myproj");
  agent.run({"ln", "-s", hidden, "bin/claude"}).check();
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(ada.run({"claude"}), Prints("private"));
  EXPECT_THAT(agent.run({"cat", hidden}), FailsWith("No such file"));
}

TEST(Presets, ComeFromTheAdministratorOnlyIfRootAloneCanWriteThem) {
  const Person ada("ada");
  const Change preset(R"(echo 'env.SITE = "campus"' >/etc/agentuser/presets/github.toml)",
                      "rm /etc/agentuser/presets/github.toml");
  const Agent agent = ada.create("myproj", {"--preset", "github"});
  EXPECT_THAT(agent.sh("echo $SITE"), Prints("campus"));

  const Options elsewhere{.cwd = ada.mkdir("src/other")};
  EXPECT_THAT(ada.agentuser({"create", "other", "--preset", "gihtub"}, elsewhere),
              FailsWith("--preset github"));
  root().sh("chown ada /etc/agentuser/presets/github.toml").check();
  EXPECT_THAT(ada.agentuser({"create", "other"}, elsewhere), FailsWith("sudo chown"));
  EXPECT_THAT(ada.run({"id", "agent-other"}), FailsWith("no such user"));
}

TEST(Copies, BelongToTheAgent) {
  const Person ada("ada");
  ada.write(".vim/vimrc", "set number\n", 0600);
  const Agent agent = ada.create("myproj", {"--set", "files.copy=[\"~/.vim\"]"});
  EXPECT_THAT(agent.sh("echo set list >>~/.vim/vimrc"), Succeeds());
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(agent.sh("cat ~/.vim/vimrc"), PrintsExactly("set number\nset list\n"));
  EXPECT_EQ(ada.read(".vim/vimrc"), "set number\n");
}

TEST(GitSettings, CommitUnsignedUnderAnIncludedIdentity) {
  const Person ada("ada");
  ada.write(".gitconfig",
            "[include]\npath = .git-me\n[includeIf \"gitdir:~/src/\"]\npath = .git-work\n");
  ada.write(".git-me",
            "[user]\nname = Ada\nemail = ada@home.example\nsigningKey = ~/sign\n"
            "[gpg]\nformat = ssh\n[commit]\ngpgSign = true\n[alias]\nci = commit\n");
  ada.write(".git-work", "[user]\nemail = ada@work.example\n");
  ada.write(".config/git/ignore", "*.swp\n");
  const Options there{.cwd = ada.mkdir("src/myproj")};
  ada.sh("ssh-keygen -q -t ed25519 -N '' -f ~/sign; git init -q; git ci --allow-empty -m Start",
         there)
      .check();
  EXPECT_THAT(ada.sh("git cat-file commit HEAD", there), Prints("gpgsig"));

  EXPECT_THAT(ada.agentuser({"create", "myproj"}, there), Prints("unsigned"));
  const Agent agent(ada, "myproj", there.cwd);
  EXPECT_THAT(agent.sh("touch a a.swp; git add .; git ci -q -m Add; git ls-files"),
              PrintsExactly("a\n"));
  EXPECT_THAT(ada.sh("git cat-file commit HEAD", there),
              PrintsThat(testing::AllOf(HasSubstr("author Ada <ada@work.example>"),
                                        testing::Not(HasSubstr("gpgsig")))));
}

}  // namespace
}  // namespace agentuser::lab
