#include <random>

#include "made_up_home.h"

namespace agentuser {
namespace {

class FindTools : public MadeUpHome {
 protected:
  std::string install_node(const std::string& version) const {
    const std::string prefix = ".nvm/versions/node/" + version;
    program(prefix + "/bin/node");
    program(prefix + "/lib/node_modules/claude/cli.js", "#!/usr/bin/env node\n");
    link(prefix + "/bin/claude", "../lib/node_modules/claude/cli.js");
    return prefix;
  }
};

TEST_F(FindTools, ShowsNodeUnderNvmWithoutItsToken) {
  const std::string node = install_node("v22.1.0");
  const std::string other = install_node("v20.0.0");
  write(node + "/etc/npmrc", "_authToken=1");
  write(".nvm/.git/HEAD");
  set_path({node + "/bin"});
  take();
  EXPECT_TRUE(sees(node + "/bin/claude"));
  EXPECT_TRUE(sees(node + "/bin/node"));
  EXPECT_FALSE(sees(node + "/etc/npmrc"));
  EXPECT_FALSE(sees(other + "/bin/node"));
  EXPECT_THAT(tools.presets, ElementsAre("claude"));
  EXPECT_THAT(tools.path,
              ElementsAre("/home/agent-site/.agentuser/bin", "/home/agent-site/.local/bin",
                          at(node + "/bin"), "/usr/local/bin", "/usr/bin", "/bin"));
}

TEST_F(FindTools, MovesToTheNewestVersionWhenTheRecordedOneIsGone) {
  install_node("v9.0.0");
  const std::string newest = install_node("v24.10.0");
  install_node("v24.9.0");
  set_path({".nvm/versions/node/v22.1.0/bin"});
  EXPECT_THAT(take().path, Contains(at(newest + "/bin")));
  EXPECT_TRUE(sees(newest + "/bin/claude"));

  request.untrusted = {at(install_node("v22.1.0"))};
  EXPECT_THAT(take().expose, IsEmpty());
}

TEST_F(FindTools, ShowsEveryVersionOfANativeInstallerButNotItsNeighbours) {
  program(".local/share/claude/versions/2.1.0");
  write(".local/share/fish/fish_history");
  link(".local/bin/claude", at(".local/share/claude/versions/2.1.0"));
  write(".local/lib/anything");
  set_path({".local/bin"});
  EXPECT_THAT(take().expose, ElementsAre(at(".local/bin"), at(".local/share/claude/versions")));
}

TEST_F(FindTools, FollowsAChainOfSymlinks) {
  program("apps/tool-1.2/tool");
  write("apps/tool-1.2/data");
  write("apps/notes");
  link("apps/current", "tool-1.2");
  link("apps/tool", "current/tool");
  link(".local/bin/tool", "../../apps/tool");
  set_path({".local/bin"});
  take();
  EXPECT_TRUE(sees(".local/bin/tool"));
  EXPECT_TRUE(sees("apps/current/data"));
  EXPECT_FALSE(sees("apps/notes"));
}

TEST_F(FindTools, ShowsAToolsEnvironmentAndItsInterpreter) {
  const std::string python = ".pythons/cpython-3.12.1";
  program(python + "/bin/python3");
  write(python + "/lib/python3.12/os.py");
  link(".pythons/cpython-3.12", at(python));
  for (const std::string tool : {"plain", "with space"}) {
    const std::string venv = ".local/share/pipx/venvs/" + tool;
    write(venv + "/pyvenv.cfg");
    write(venv + "/pipx_metadata.json");
    write(venv + "/lib/site.py");
    link(venv + "/bin/python", at(".pythons/cpython-3.12/bin/python3"));
    program(venv + "/bin/tool", "#!" + at(venv + "/bin/python") + "\n");
    link(".local/bin/" + tool, at(venv + "/bin/tool"));
    set_path({".local/bin"});
    take();
    EXPECT_TRUE(sees(venv + "/lib/site.py"));
    EXPECT_TRUE(sees(venv + "/bin/python"));
    EXPECT_TRUE(sees(python + "/lib/python3.12/os.py"));
    EXPECT_FALSE(sees(venv + "/pipx_metadata.json"));
  }
}

TEST_F(FindTools, FindsTheInterpreterInEachFormOfShebang) {
  program("one/ruby");
  program("my two/python");
  program("three/perl");
  program("bin/a", "#! " + at("one/ruby") + " -w\r\n");
  program("bin/b", "#!/bin/sh\n'''exec' \"" + at("my two/python") + "\" \"$0\" \"$@\"\n");
  program("bin/c", "#!/usr/bin/env -S A=1 " + at("three/perl") + "\n");
  program("bin/d", "#!" + at("bin/d") + "\n");
  program("bin/e", "#!");
  set_path({"bin"});
  EXPECT_THAT(take().expose,
              ElementsAre(at("bin"), at("my two/python"), at("one/ruby"), at("three/perl")));
}

TEST_F(FindTools, FollowsALauncherToProgramsAndPackagesButNotToData) {
  program(".claude/local/node_modules/.bin/claude");
  write("tools/global/.pnpm/a/node_modules/a/cli.js");
  write("notes");
  program("tools/claude", "#!/bin/sh\nexec \"" + at(".claude/local/node_modules/.bin/claude") +
                              "\" " + at("notes"));
  program("tools/a", "#!/bin/sh\n  exec node \"$basedir/global/.pnpm/a/node_modules/a/cli.js\"\n");
  set_path({"tools"});
  EXPECT_THAT(take().expose, ElementsAre(at(".claude/local/node_modules"), at("tools/a"),
                                         at("tools/claude"), at("tools/global/.pnpm")));
}

TEST_F(FindTools, LetsProgramsFromPipFindTheOwnersPackages) {
  program(".local/bin/aider");
  write(".local/lib/python3.11/site-packages/aider.py");
  set_path({".local/bin"});
  take();
  EXPECT_TRUE(sees(".local/lib/python3.11/site-packages/aider.py"));
  EXPECT_EQ(home_file(".local/lib/python3.11/site-packages/agentuser-owner.pth"),
            at(".local/lib/python3.11/site-packages\n"));
}

TEST_F(FindTools, WorksInASymlinkedHome) {
  const std::string node = install_node("v22.1.0");
  fs::create_directory_symlink(top, top + "/homes");
  request.owner.home = top + "/homes/ada";
  const std::string bin = request.owner.home + "/" + node + "/bin";
  set_path({bin});
  EXPECT_THAT(take().links, ElementsAre(Pair(request.owner.home, home)));
  EXPECT_THAT(tools.path, Contains(bin));
  EXPECT_TRUE(sees(bin + "/claude"));
}

TEST_F(FindTools, IgnoresWhatAnAgentCanWrite) {
  const std::string node = install_node("v22.1.0");
  link("src/site/bin", at(node + "/bin"));
  link("src/other/claude", at(node + "/bin/claude"));
  link("bin/claude", at("src/other/claude"));
  link("via", "src/site/bin");
  request.untrusted = {at("src/other")};
  set_path({"src/site/bin", "via", "bin"});
  request.environment["PATH"] += ":.:" + node + "/bin::";
  EXPECT_THAT(take().expose, ElementsAre(at("bin")));
  EXPECT_THAT(tools.presets, IsEmpty());

  request.untrusted.clear();
  EXPECT_THAT(take().presets, ElementsAre("claude"));
}

TEST_F(FindTools, ShowsOnlyTheProgramsOfAMixedDirectory) {
  for (const std::string directory : {".", "Downloads", ".claude"}) {
    program(directory + "/tool");
    program(directory + "/taxes.pdf", "%PDF");
    set_path({directory});
    take();
    EXPECT_TRUE(sees(directory + "/tool"));
    EXPECT_FALSE(sees(directory + "/taxes.pdf"));
  }
}

TEST_F(FindTools, HidesCredentialsBesidePrograms) {
  program("bin/git-credentials-helper");
  write("bin/.env");
  write("bin/deploy.pem");
  write("bin/.git/config");
  write("lib/anything");
  program(".ssh/bin/tool");
  set_path({"bin", ".ssh/bin"});
  EXPECT_THAT(take().expose, ElementsAre(at("bin")));
  EXPECT_THAT(tools.hide, ElementsAre(at("bin/.env"), at("bin/.git"), at("bin/deploy.pem")));
  EXPECT_THAT(left_out(), ElementsAre("~/.ssh/bin may hold credentials or history"));
}

TEST_F(FindTools, NeverShowsTheHomeWhateverAVariableSays) {
  program("bin/uv");
  write(".config/gh/hosts.yml");
  set_path({"bin"});
  for (const std::string& place : {home, top, at(".config"), at("src"), std::string("/")}) {
    request.environment["UV_PYTHON_INSTALL_DIR"] = place;
    EXPECT_THAT(take().expose, ElementsAre(at("bin"))) << place;
  }
}

TEST_F(FindTools, LeavesOutAnotherProjectUnlessItIsExposed) {
  write("src/other/.git/HEAD");
  program("src/other/bin/tool");
  set_path({"src/other/bin"});
  EXPECT_THAT(take().expose, IsEmpty());
  EXPECT_THAT(left_out(), ElementsAre("~/src/other/bin is part of another project"));

  request.settings.expose = {at("src/other")};
  EXPECT_THAT(take().path, Contains(at("src/other/bin")));
  EXPECT_THAT(left_out(), IsEmpty());
}

TEST_F(FindTools, GoesOutsideTheHomeOnlyWhereThePolicyAllows) {
  program(top + "/shared/bin/tool");
  set_path({top + "/shared/bin"});
  request.owner.uid += 1;
  EXPECT_THAT(take().expose, IsEmpty());
  request.expose_roots = {top + "/shared"};
  EXPECT_THAT(take().expose, ElementsAre(top + "/shared/bin"));
}

TEST_F(FindTools, ShowsRustupsToolchainsWhicheverPresetsAreNamed) {
  program(".cargo/bin/rustup");
  link(".cargo/bin/cargo", "rustup");
  write(".cargo/credentials.toml");
  program(".rustup/toolchains/stable/bin/rustc");
  set_path({".cargo/bin"});
  request.settings.presets = {"github"};
  EXPECT_THAT(take().expose, ElementsAre(at(".cargo/bin"), at(".rustup/toolchains")));
  EXPECT_THAT(tools.environment, Contains(Pair("RUSTUP_HOME", at(".rustup"))));
  EXPECT_THAT(tools.path, Contains("/home/agent-site/.cargo/bin"));
  EXPECT_THAT(tools.hosts, AllOf(Contains("github.com"), Not(Contains("crates.io"))));
}

TEST_F(FindTools, LeavesOutCondasConfigurationAndCache) {
  program("miniforge/condabin/conda");
  for (const char* file : {"bin/python", "conda-meta/history", "conda-meta/state", ".condarc",
                           "pkgs/urls.txt", "envs/ml/bin/python", "envs/ml/conda-meta/state"}) {
    write(std::string("miniforge/") + file);
  }
  set_path({"miniforge/condabin"});
  take();
  EXPECT_TRUE(sees("miniforge/bin/python"));
  EXPECT_TRUE(sees("miniforge/envs/ml/bin/python"));
  for (const char* file :
       {"conda-meta/state", ".condarc", "pkgs/urls.txt", "envs/ml/conda-meta/state"}) {
    EXPECT_FALSE(sees(std::string("miniforge/") + file)) << file;
  }
}

TEST_F(FindTools, SetsNoVariableThatPointsAtNothing) {
  program("bin/rustup");
  set_path({"bin"});
  EXPECT_FALSE(take().environment.contains("RUSTUP_HOME"));
  program(".rustup/toolchains/stable/bin/rustc");
  EXPECT_TRUE(take().environment.contains("RUSTUP_HOME"));
}

TEST_F(FindTools, AnyTangleOfSymlinksShowsTheProgramAndNoSecret) {
  std::mt19937 random(7);
  const std::vector<std::string> places = {".", ".local/share", ".config", "apps", "a b/\xff"};
  for (const std::string& place : places) write(place + "/private");
  set_path({"bin"});
  for (int round = 0; round < 40; ++round) {
    fs::remove_all(at("bin"));
    const auto fresh = [&](int step) {
      return places[random() % places.size()] + "/t" + std::to_string(round * 10 + step);
    };
    std::string path = fresh(0);
    program(path);
    for (int step = 1, steps = 1 + static_cast<int>(random() % 5); step < steps; ++step) {
      const std::string next = fresh(step);
      const bool by_directory = random() % 2 == 0;
      const fs::path target = fs::canonical(parent_path(at(path))) /
                              (by_directory ? std::string(".") : base_name(path));
      const fs::path from = fs::canonical(parent_path(at(next)));
      link(next, random() % 2 == 0 ? target : target.lexically_relative(from));
      path = by_directory ? next + "/" + base_name(path) : next;
    }
    link("bin/tool", at(path));
    take();
    ASSERT_TRUE(sees("bin/tool")) << path;
    for (const std::string& place : places) ASSERT_FALSE(sees(place + "/private")) << path;
  }
}

}  // namespace
}  // namespace agentuser
