// Commands that need to own a file, used on the other side's files.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

class Ownership : public Repository {
 protected:
  /// Writes a CMake project with two templates. CMake sets the mode of an unchanged copy in place.
  void add_cmake_project() const {
    ada.write(project / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
        project(site NONE)
        configure_file(greeting.in greeting)
        configure_file(file unchanged)
        add_custom_target(show ALL cat greeting))");
    ada.write(project / "greeting.in", "hello @WHO@\n");
  }

  static std::string build_for(const std::string& who) {
    return "cmake -S . -B build -DWHO=" + who + "; cmake --build build";
  }

  /// Both sides can still write `path`, and the owner reads what both wrote.
  void expect_shared(const Agent& agent, const std::string& path) const {
    EXPECT_THAT(agent.sh("echo agent >>" + path), Succeeds());
    EXPECT_THAT(owner("echo owner >>" + path + "; tail -n 2 " + path),
                PrintsExactly("agent\nowner\n"));
  }
};
IN_BOTH_MODES(Ownership);

TEST_P(Ownership, TheAgentChangesModesAndTimesOfTheOwnersFiles) {
  owner("echo 'echo ran' >script; mkdir directory; ln -s file link").check();
  const Agent agent = create();
  EXPECT_THAT(agent.sh("./script"), FailsWith("Permission denied"));
  EXPECT_THAT(agent.sh("chmod +x script; ./script"), PrintsExactly("ran\n"));
  EXPECT_THAT(owner("./script"), PrintsExactly("ran\n"));

  EXPECT_THAT(agent.sh("touch -d @1000 file; touch -d @2000 directory; touch -h -d @3000 link"),
              Succeeds());
  EXPECT_THAT(owner("stat -c %Y file directory link"), PrintsExactly("1000\n2000\n3000\n"));

  EXPECT_THAT(agent.sh("chmod 444 file"), Succeeds());
  EXPECT_THAT(agent.sh("echo two >>file"), FailsWith("Permission denied"));
  EXPECT_THAT(owner("echo two >>file"), FailsWith("Permission denied"));
  EXPECT_THAT(agent.sh("chmod 600 file; chmod 700 directory; echo two >>file; touch directory/x"),
              Succeeds());
  expect_shared(agent, "file");
}

TEST_P(Ownership, TheAgentCopiesOntoTheOwnersFilesWithModesAndTimes) {
  owner("mkdir tree; touch by-cp by-copy by-copy2 tree/by-tar").check();
  const Agent agent = create();
  agent
      .sh(R"(mkdir ~/tree; echo 'echo new' >~/new; chmod 700 ~/new; touch -d @1000 ~/new
              cp -p ~/new ~/tree/by-tar; touch -d @2000 ~/tree; tar cf ~/tree.tar -C ~ tree)")
      .check();
  EXPECT_THAT(agent.sh("cp -p ~/new by-cp; ./by-cp"), PrintsExactly("new\n"));
  EXPECT_THAT(agent.sh("tar xf ~/tree.tar; tree/by-tar"), PrintsExactly("new\n"));
  EXPECT_THAT(agent.sh(R"(python3 -c 'import shutil, sys
shutil.copy(sys.argv[1], "by-copy"); shutil.copy2(sys.argv[1], "by-copy2")' ~/new)"),
              Succeeds());
  EXPECT_THAT(owner("stat -c %Y by-cp by-copy2 tree/by-tar tree"),
              PrintsExactly("1000\n1000\n1000\n2000\n"));
  for (const std::string path : {"by-cp", "by-copy", "by-copy2", "tree/by-tar"}) {
    EXPECT_THAT(owner("./" + path), PrintsExactly("new\n"));
    expect_shared(agent, path);
  }
}

TEST_P(Ownership, TheAgentConfiguresOverTheOwnersBuild) {
  add_cmake_project();
  ASSERT_THAT(owner(build_for("owner")), Prints("hello owner"));
  EXPECT_THAT(create().sh(build_for("agent")), Prints("hello agent"));
  EXPECT_THAT(owner(build_for("owner")), Prints("hello owner"));
}

TEST_P(Ownership, TheOwnerConfiguresOverTheAgentsBuild) {
  add_cmake_project();
  const Agent agent = create();
  ASSERT_THAT(agent.sh(build_for("agent")), Prints("hello agent"));
  EXPECT_THAT(owner(build_for("owner")), Prints("hello owner"));
  EXPECT_THAT(agent.sh(build_for("agent")), Prints("hello agent"));
}

TEST_P(Ownership, TheAgentsFilesAreTheOwnersWhenRunReturns) {
  const Agent agent = create();
  agent
      .sh(R"(echo 'echo ran' >script; git worktree add -q tree
              git init -q made; git -C made commit -qm inside --allow-empty)")
      .check();
  EXPECT_THAT(owner("find . ! -user ada"), PrintsExactly(""));
  EXPECT_THAT(owner("chmod +x script; ./script"), PrintsExactly("ran\n"));
  for (const std::string directory : {"made", "tree"}) {
    const std::string commit = "cd " + directory + "; git commit -q --allow-empty -m ";
    EXPECT_THAT(owner(commit + "owner"), Succeeds());
    EXPECT_THAT(agent.sh(commit + "agent; git log -2 --format=%s"),
                PrintsExactly("agent\nowner\n"));
  }
  EXPECT_THAT(agent.sh("chmod -x script; rm -rf made; git worktree remove tree"), Succeeds());
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

using LastProcess = Project;

TEST_F(LastProcess, OfAnSshLoginHandsTheFilesBack) {
  const Agent agent = ada.create("site");
  agent.ssh({"touch", "script"}).check();
  EXPECT_TRUE(eventually([&] { return owner("chmod +x script"); }, Succeeds()));
}

TEST_F(LastProcess, AndNoEarlierOneHandsTheFilesBack) {
  const Agent agent = ada.create("site");
  Process waiting = agent.start(bash("touch first; echo up; until [ -e go ]; do sleep 0.05; done"));
  waiting.wait_for_output("up");
  agent.sh("touch second").check();
  EXPECT_THAT(owner("stat -c %U first"), PrintsExactly(agent.user() + "\n"));
  owner("touch go").check();
  waiting.wait().check();
  EXPECT_TRUE(eventually([&] { return owner("chmod +x first second"); }, Succeeds()));
}

}  // namespace
}  // namespace agentuser::lab
