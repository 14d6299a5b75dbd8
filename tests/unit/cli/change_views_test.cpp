#include "cli/views/change_views.h"

#include <gmock/gmock.h>

#include "cli/review_commands.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::cli::views {
namespace {

using owner::review::Change;
using owner::review::EntryState;
using owner::review::EntryType;
using owner::review::Hold;
using owner::review::Patch;

constexpr EntryState kPlainFile{.type = EntryType::kFile, .mode = 0644};
constexpr EntryState kDirectory{.type = EntryType::kDirectory, .mode = 0755};

std::string diff_of(const Change& change, const Patch& patch, DiffMedium medium) {
  std::string text;
  write_diff(
      {change}, [&patch](const Change&) { return patch; }, medium,
      [&text](const std::string& more) { text += more; });
  return text;
}

TEST(ChangeViews, WriteGitsHeaders) {
  EXPECT_EQ(diff_of({"a b", {}, kPlainFile}, {"@@ -0,0 +1 @@\n+x\n"}, DiffMedium::kPipe),
            "diff --git a/a b b/a b\nnew file mode 100644\n--- /dev/null\n+++ b/a b\t\n"
            "@@ -0,0 +1 @@\n+x\n");
  EXPECT_EQ(diff_of({"x", kPlainFile, {EntryType::kFile, 0755}}, {}, DiffMedium::kPipe),
            "diff --git a/x b/x\nold mode 100644\nnew mode 100755\n");
  EXPECT_EQ(
      diff_of({"x", kPlainFile, kDirectory, Hold::kConflict}, {.binary = true}, DiffMedium::kPipe),
      "# x: conflict: you changed it too\n# x: file replaced by a directory\n"
      "diff --git a/x b/x\ndeleted file mode 100644\nBinary files a/x and /dev/null differ\n");
  EXPECT_EQ(diff_of({"d", kDirectory, {}}, {}, DiffMedium::kPipe), "# d: directory deleted\n");
}

TEST(ChangeViews, EscapeNamesAlwaysAndContentsUnlessBoundForAFile) {
  const Change change{"x\033[2J\n", kPlainFile, kPlainFile, Hold::kProtected};
  const Patch patch{"@@ -1 +1 @@\n+\ta\033[1A\rb\r\n"};
  EXPECT_THAT(diff_of(change, patch, DiffMedium::kFile),
              testing::EndsWith("+++ \"b/x\\033[2J\\012\"\n" + patch.hunks));
  EXPECT_THAT(diff_of(change, patch, DiffMedium::kPipe),
              testing::EndsWith("+\ta\\x1b[1A\\x0db\r\n"));
  EXPECT_THAT(diff_of(change, patch, DiffMedium::kColourTerminal),
              testing::EndsWith("\033[32m+\ta\\x1b[1A\\x0db\\x0d\033[m\n"));
  for (const std::string& text :
       {diff_of(change, patch, DiffMedium::kTerminal), format_held_changes({change}),
        format_change_stat({change}, [&patch](const Change&) { return patch; })}) {
    EXPECT_EQ(text.find_first_of("\033\r"), std::string::npos) << printable(text);
  }
}

TEST(ReviewPaths, AreRelativeToWhereTheCallerIs) {
  using testing::ElementsAre;
  EXPECT_THAT(paths_in_project({"x", "../y/", "/p/z"}, "/p", "/p/sub"),
              ElementsAre("sub/x", "y", "z"));
  EXPECT_THAT(paths_in_project({"x"}, "/p", "/elsewhere"), ElementsAre("x"));
  EXPECT_THAT(paths_in_project({"x", ".."}, "/p", "/p/sub"), ElementsAre());
  for (const char* outside : {"", "..", "/pq"}) {
    EXPECT_THROW(paths_in_project({outside}, "/p", "/p"), Error) << outside;
  }
}

}  // namespace
}  // namespace agentuser::cli::views
