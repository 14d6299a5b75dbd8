#include "lib/base/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <climits>
#include <filesystem>

#include "lib/base/capture.h"
#include "lib/base/error.h"
#include "lib/base/symlinks.h"
#include "lib/base/system_paths.h"

namespace agentuser {
namespace {

class Files : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(top.data()), nullptr);
    top = std::filesystem::canonical(top);
  }
  void TearDown() override { remove_tree(top); }

  std::string top = testing::TempDir() + "agentuser-XXXXXX";
};

TEST(Paths, WithinMeansWholeComponents) {
  EXPECT_TRUE(is_within("/home/ada/x", "/home/ada"));
  EXPECT_TRUE(is_within("/home/ada", "/home/ada"));
  EXPECT_TRUE(is_within("/home", "/"));
  EXPECT_FALSE(is_within("/home/adam", "/home/ada"));
}

TEST_F(Files, OpeningBeneathFollowsNoLinkAndNeverLeaves) {
  std::filesystem::create_directory(top + "/real");
  replace_file(top + "/real/file", "text", 0600);
  std::filesystem::create_symlink("real", top + "/link");
  const Fd directory = open_file(top, O_PATH);
  EXPECT_TRUE(open_beneath(directory.get(), "real/file", O_RDONLY));
  for (const char* path : {"link/file", "link", "real/../real/file", "/etc"}) {
    EXPECT_FALSE(open_beneath(directory.get(), path, O_PATH)) << path;
  }
  const Fd root = open_file("/", O_PATH);
  EXPECT_TRUE(open_beneath(root.get(), "proc/version", O_PATH));
  EXPECT_FALSE(open_beneath(root.get(), "proc/version", O_PATH, false));
}

TEST_F(Files, ReplacingLeavesOnlyTheNewFile) {
  replace_file(top + "/record", "old", 0644);
  replace_file(top + "/record", "new", 0600);
  EXPECT_EQ(read_file(top + "/record"), "new");
  EXPECT_THAT(list_directory(top), testing::ElementsAre("record"));
  EXPECT_THROW(read_file(top + "/record", 2), Error);
}

TEST_F(Files, ResolvingFollowsLinksBeforeDotsAndKeepsWhatIsMissing) {
  std::filesystem::create_directories(top + "/a/b");
  std::filesystem::create_symlink("a/b", top + "/relative");
  std::filesystem::create_symlink(top + "/relative", top + "/absolute");
  EXPECT_EQ(resolve_path(top + "//./absolute/"), top + "/a/b");
  EXPECT_EQ(resolve_path(top + "/relative/.."), top + "/a");
  EXPECT_EQ(resolve_path(top + "/relative/missing/file"), top + "/a/b/missing/file");
  EXPECT_EQ(resolve_path(top + "/missing/../relative"), top + "/a/b");
  EXPECT_EQ(resolve_path("/../.."), "/");
}

TEST_F(Files, ResolvingStopsAtTheKernelsLimits) {
  const auto link = [&](int number) { return top + "/" + std::to_string(number); };
  for (int i = 1; i <= 41; ++i) std::filesystem::create_symlink(link(i - 1), link(i));
  EXPECT_EQ(resolve_path(link(40)), link(0));
  EXPECT_EQ(resolve_path(link(41)), std::nullopt);
  std::filesystem::create_symlink("loop", top + "/loop");
  EXPECT_EQ(resolve_path(top + "/loop"), std::nullopt);

  const std::string longest = top + "/" + std::string(PATH_MAX - 2 - top.size(), 'x');
  EXPECT_EQ(resolve_path(longest), longest);
  EXPECT_EQ(resolve_path(longest + "x"), std::nullopt);
}

TEST_F(Files, ResolvingLooksAtNothingBelowARefusedStep) {
  std::filesystem::create_directory(top + "/real");
  std::filesystem::create_symlink("real", top + "/link");
  std::vector<std::string> steps;
  const auto resolve_refusing = [&](const std::string& name) {
    steps.clear();
    return resolve_path(top + "/link/file", [&](const PathStep& step) {
      if (!step.path.starts_with(top + "/")) return true;
      steps.push_back(step.path.substr(top.size() + 1) + (step.is_symlink() ? "@" : "") +
                      (step.exists ? "" : "?"));
      return base_name(step.path) != name;
    });
  };
  EXPECT_EQ(resolve_refusing("other"), top + "/real/file");
  EXPECT_THAT(steps, testing::ElementsAre("link@", "real", "real/file?"));
  EXPECT_EQ(resolve_refusing("real"), std::nullopt);
  EXPECT_THAT(steps, testing::ElementsAre("link@", "real"));
}

TEST_F(Files, ResolvingRespellsOnlyAbsolutePaths) {
  std::filesystem::create_symlink(top + "/old", top + "/absolute");
  std::filesystem::create_symlink("old", top + "/relative");
  const auto respell = [&](const std::string& path) {
    return path.ends_with("old") ? top + "/new" : path;
  };
  EXPECT_EQ(resolve_path(top + "/old", {}, respell), top + "/new");
  EXPECT_EQ(resolve_path(top + "/absolute", {}, respell), top + "/new");
  EXPECT_EQ(resolve_path(top + "/relative", {}, respell), top + "/old");
}

TEST(SystemPaths, TellADirectoryFromWhatIsInIt) {
  EXPECT_TRUE(is_system_directory("/srv", kNotSharedWhole));
  EXPECT_FALSE(is_system_directory("/srv/site", kNotSharedWhole));
  for (const char* path : {"/etc", "/etc/ssh", "/usr/local/src", "/var/lib/agentuser/homes/site"})
    EXPECT_TRUE(is_in_system_tree(path, kNeverShared)) << path;
  for (const char* path : {"/etcetera", "/home/ada", "/opt/site", "/var/lib/jenkins", "/tmp/site"})
    EXPECT_FALSE(is_in_system_tree(path, kNeverShared)) << path;
  EXPECT_TRUE(is_in_system_tree("/net/host", kAutomounted));
  EXPECT_FALSE(is_in_system_tree("/network", kAutomounted));
}

TEST(SystemPaths, OnlyProgramsAreMountedInside) {
  EXPECT_THAT(system_paths(kMountedInside),
              testing::UnorderedElementsAre("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
                                            "/libx32", "/opt"));
}

TEST(SystemPaths, NothingIsPlaceableInOrAboveWhatRootReads) {
  const AgentName name("site");
  for (const std::string& path : system_paths(kReadByRoot)) {
    EXPECT_TRUE(is_placeable(path + "-mine", name)) << path;
    for (const std::string& refused : {path, path + "/x", parent_path(path)})
      EXPECT_FALSE(is_placeable(refused, name)) << refused;
  }
}

TEST(SystemPaths, APlaceIsRefusedAndItsNeighbourIsNot) {
  const AgentName name("site");
  for (const auto& [refused, allowed] : std::vector<std::pair<std::string, std::string>>{
           {"/opt", "/opt/tool"},
           {"/tmp", "/tmp/site"},
           {"/root", "/root/site"},
           {"/var/tmp", "/var/tmp/site"},
           {"/var/log/www", "/var/www"},
           {"/home", "/home/ada"},
           {"/home/agent-site/x", "/home/agent-site2/x"},
           {"/run/media", "/run/media/ada"},
           {"/run/media/../user", "/run/media/user"},
           {"/srv//x", "/srv/x"},
           {"srv/x", "/srv/x"}}) {
    EXPECT_FALSE(is_placeable(refused, name)) << refused;
    EXPECT_TRUE(is_placeable(allowed, name)) << allowed;
  }
}

TEST(Children, InheritOnlyWhatTheyAreGiven) {
  const Fd stray(::fcntl(STDIN_FILENO, F_DUPFD, 50));
  const Output output =
      run({.arguments = {"/bin/sh", "-c", "cat; ls /proc/$$/fd >&2; exit 3"}}, "in");
  EXPECT_EQ(output.status, 3);
  EXPECT_EQ(output.out, "in");
  EXPECT_THAT(output.err, testing::Not(testing::HasSubstr(std::to_string(stray.get()))));
}

}  // namespace
}  // namespace agentuser
