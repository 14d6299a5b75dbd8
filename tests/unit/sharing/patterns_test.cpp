#include "lib/tree/patterns.h"

#include "lib/base/text.h"
#include "scratch_tree.h"

namespace agentuser {
namespace {

using Patterns = ScratchTree;

TEST_F(Patterns, AgreeWithGit) {
  const auto files = words("a.env b/a.env b/c/a.env b/c/d/x b/x x c/b/x .env b/.env.local #n !n");
  sh("git init -q; mkdir -p b/c/d c/b; touch '" + join(files, "' '") + "'");
  for (const auto& lines : words(R"(*.env /a.env b/*.env b/**/a.env **/c b/ x/ b/** b/c/ /b/x **/b/x
                                    .env* ?.env [a-c].env *.env,!b/a.env #n \#n \!n * b/*/ ** /*/x)")) {
    const PathPatterns patterns(split(lines, ','));
    std::vector<std::string> matched;
    for (const auto& file : files) {
      bool hit = patterns.match(file.c_str(), false).value_or(false);
      for (auto up = parent_path(file); up != "."; up = parent_path(up)) {
        hit = hit || patterns.match(up.c_str(), true).value_or(false);
      }
      if (hit) matched.push_back(file);
    }
    replace_file(top + "/.git/info/exclude", join(split(lines, ','), "\n"), 0644);
    EXPECT_THAT(matched, testing::UnorderedElementsAreArray(
                             words(sh("git ls-files -oi --exclude-standard"))))
        << lines;
  }
}

TEST_F(Patterns, ManyWildcardsStayCheap) {
  const PathPatterns patterns({join(std::vector<std::string>(100, "**/a"), "/") + "/b/a"});
  EXPECT_FALSE(patterns.match(join(std::vector<std::string>(250, "a"), "/").c_str(), false));
}

}  // namespace
}  // namespace agentuser
