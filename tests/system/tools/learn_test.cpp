#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Learn, PrintsTheSettingsWithWhichABuildPasses) {
  const Person ada("ada");
  ada.write("sdk/include/answer.h", "#define ANSWER 42\n");
  ada.write("data/tables/factors.txt", "6 7\n");
  const fs::path unrelated = ada.write("data/diary.txt", "private");
  ada.write("src/myproj/main.c", "#include <answer.h>\nint main() { return ANSWER - 42; }\n");
  ada.write("src/myproj/Makefile",
            "all: main table page\n"
            "main: ; cc -I/home/ada/sdk/include -o main main.c\n"
            "table: ; cat ../../data/tables/factors.txt\n"
            "page: ; curl -fsS https://example.org/\n"
            "keys: ; cat /home/ada/.ssh/agentuser_ed25519 ~/.ssh/agentuser_ed25519.pub; ls "
            "/home/ada/.ssh\n");
  const Agent agent = ada.create("myproj", {"--network", "allowlist"});
  ASSERT_THAT(agent.run({"make", "-k"}), FailsWith("answer.h"));
  ASSERT_THAT(ada.run({"make", "keys"}, {.cwd = agent.project()}), Prints("PRIVATE KEY"));

  const Result lesson = ada.agentuser({"learn", "myproj", "--", "make", "-k", "all", "keys"},
                                      {.cwd = agent.project()});
  EXPECT_THAT(
      lesson.out,
      testing::EndsWith("[files]\nexpose = [\n  \"~/data/tables\",\n  \"~/sdk/include\",\n]\n\n"
                        "[network]\nallow = [\n  \"example.org\",\n]\n"))
      << lesson;
  EXPECT_THAT(lesson.out, Not(HasSubstr("ssh")));
  EXPECT_THAT(agent.run({"make"}), FailsWith("answer.h")) << "learn must apply nothing";

  ada.agentuser({"modify", "myproj", "--config", ada.write("more.toml", lesson.out)}).check();
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(agent.run({"make"}), Prints("hello from example.org"));
  EXPECT_THAT(agent.run({"cat", unrelated}), FailsWith("No such file"));
}

TEST(Learn, FindsTheCommandItselfAndDoesNotWaitForItsDaemons) {
  const Person ada("ada");
  const fs::path script = ada.write("scripts/build", "#!/bin/sh\n", 0755);
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(ada.agentuser({"learn", "myproj", "--", script}).out, HasSubstr("\"~/scripts\""));
  const Result quiet =
      ada.agentuser({"learn", "myproj", "--", "sh", "-c", "sleep 1000 >/dev/null 2>&1 &"});
  EXPECT_THAT(quiet, PrintsExactly("# There is nothing to propose.\n"));
  EXPECT_THAT(agent.sh("ls /tmp"), PrintsExactly(""));
}

}  // namespace
}  // namespace agentuser::lab
