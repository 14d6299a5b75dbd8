#include "lib/base/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/error.h"
#include "lib/base/process.h"

namespace agentuser {
namespace {

class Files : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(::mkdtemp(top.data()), nullptr); }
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
