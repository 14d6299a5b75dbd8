#include "owner/scan/tree_scanner.h"

#include <limits>

#include "scratch_tree.h"

namespace agentuser {
namespace {

using namespace owner::git;
using namespace owner::scan;

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Scanning : public ScratchTree {
 protected:
  /// One look, as after a restart. `written` are the paths that `author` was seen to write.
  void look(Author author, const std::vector<std::string>& written = {}) {
    state = state.rules.empty() ? KeeperState{}
                                : parse_keeper_state({.granted = format_keeper_state(state)});
    const bool stopped = author == Author::kOwner && written.empty();
    Authorship authorship(config, stopped ? std::numeric_limits<std::uint64_t>::max() : 0);
    for (const auto& path : written) authorship.record_write(top + "/" + path, author);
    static const owner::settings::SettingRules rules({}, AGENTUSER_SOURCE_DIR "/packaging/presets");
    TreeScanner({config, trees, state, authorship, rules}).scan_all(counter);
  }

  [[nodiscard]] std::vector<std::string> covered(CoverKind kind) const {
    std::vector<std::string> paths;
    for (const Cover& cover : state.covers) {
      if (cover.kind == kind) paths.push_back(cover.path.substr(top.size() + 1));
    }
    return paths;
  }

  [[nodiscard]] std::vector<std::string> flagged() const { return report(state).flagged; }

  KeeperState state;
};

TEST_F(Scanning, HidesPrivateSecretsAndListsTheRest) {
  sh("mkdir -p a/b node_modules; touch .env a/b/x.key id_ok node_modules/t.pem\n"
     "chmod 600 a/b/x.key id_ok node_modules/t.pem");
  config.hide = {"!id_ok"};
  look(Author::kOwner);
  EXPECT_THAT(covered(CoverKind::kHide), ElementsAre("a/b/x.key"));
  EXPECT_THAT(covered(CoverKind::kPin), ElementsAre("a", "a/b"));
  EXPECT_THAT(report(state).warnings,
              ElementsAre(testing::EndsWith(": .env"), testing::EndsWith(": a/b/x.key")));
}

TEST_F(Scanning, TheAgentKeepsItsOwnKeysInMappedMode) {
  config.mode = ShareMode::kMapped;
  look(Author::kOwner);
  sh("install -m 600 /dev/null test.key");
  look(Author::kAgent, {"test.key"});
  look(Author::kOwner);
  EXPECT_THAT(covered(CoverKind::kHide), IsEmpty());
  look(Author::kOwner, {"test.key"});
  EXPECT_THAT(covered(CoverKind::kHide), ElementsAre("test.key"));
}

TEST_F(Scanning, ACoveredDirectoryNeedsNoCoversBelow) {
  sh("mkdir -p docs/.vscode data; touch docs/.vscode/tasks.json docs/secret data/secret");
  config.hide = {"secret", "data/"};
  config.protect = {"docs"};
  look(Author::kOwner);
  EXPECT_THAT(covered(CoverKind::kHide), ElementsAre("data", "docs/secret"));
  EXPECT_THAT(covered(CoverKind::kReadOnly), ElementsAre("docs"));
}

TEST_F(Scanning, StopsCoveringAtItsLimit) {
  sh("seq -f %g.log 1100 | xargs touch");
  config.hide = {"*.log"};
  look(Author::kOwner);
  EXPECT_EQ(state.covers.size(), TreeScanner::kMaxCovers);
  EXPECT_TRUE(state.warnings.paths().contains(WarningKind::kNotCovered));
}

TEST_F(Scanning, CoversWhatTheOwnersConfigurationPointsTo) {
  sh("git init -q; mkdir -p .husky/_ tools; touch shared.conf tools/check\n"
     "git config include.path ../shared.conf; git config -f shared.conf core.hooksPath .husky/_\n"
     "ln -s ../../tools/check .git/hooks/pre-push");
  look(Author::kOwner);
  EXPECT_THAT(covered(CoverKind::kPrivateCopy),
              UnorderedElementsAre(".git/config", ".git/hooks", ".husky/_"));
  EXPECT_THAT(covered(CoverKind::kFollowsGit),
              UnorderedElementsAre("shared.conf", ".husky", "tools/check"));
  // The owner's own setting is the stronger.
  config.protect = {".git/hooks", ".husky"};
  look(Author::kOwner);
  EXPECT_THAT(covered(CoverKind::kPrivateCopy), ElementsAre(".git/config"));
  EXPECT_THAT(covered(CoverKind::kReadOnly), ElementsAre(".git/hooks", ".husky"));
  EXPECT_THAT(flagged(), IsEmpty());
}

TEST_F(Scanning, TakesOnlyTheAgentsSettingsOutOfAConfiguration) {
  sh("git init -q; git config core.editor vi; git remote add 'o\"x' 'a b\\c'");
  look(Author::kOwner);
  const std::string before = sh("git config --local --list");
  sh("git config core.fsmonitor ./evil");
  look(Author::kAgent, {".git/config"});
  EXPECT_EQ(sh("git config --local --list"), before);
  EXPECT_THAT(read_file(top + "/.git/config.agentuser-aside"), HasSubstr("./evil"));
  EXPECT_THAT(flagged(), ElementsAre(HasSubstr("moved aside: .git/config.agentuser-aside")));
}

TEST_F(Scanning, AFileOfUnknownAuthorIsReportedAndStays) {
  look(Author::kOwner);
  sh("git init -q inner; echo : >inner/.git/hooks/post-merge");
  look(Author::kUnknown);
  EXPECT_TRUE(path_exists(top + "/inner/.git/hooks/post-merge"));
  EXPECT_THAT(flagged(), ElementsAre(HasSubstr("may be the agent's")));
}

TEST_F(Scanning, CompletingARepositoryMakesTheAgentAnswerForIt) {
  sh("git init -q --bare b; git -C b config core.pager ./evil; mv b/HEAD b/later");
  look(Author::kOwner);
  sh("mv b/later b/HEAD");
  look(Author::kAgent, {"b/HEAD"});
  EXPECT_THAT(read_file(top + "/b/config"), testing::Not(HasSubstr("evil")));
}

/// A running keeper in `mapped`, whose round ends between two steps of `git worktree add`.
class WorktreeInTwoRounds : public Scanning {
 protected:
  /// Returns the pinned directories, when `maker` has made git's directory for the worktree, and
  /// `completer` has filled it. `also_writes_head` may be someone else.
  std::vector<std::string> pinned_after(Author maker, Author completer,
                                        Author also_writes_head = Author::kUnknown) {
    config.mode = ShareMode::kMapped;
    sh("git init -q");
    look(Author::kOwner);
    Authorship authorship(config, 0);
    const owner::settings::SettingRules rules({}, AGENTUSER_SOURCE_DIR "/packaging/presets");
    TreeScanner scanner({config, trees, state, authorship, rules});
    scanner.scan_all(counter);
    const auto round = [&](Author author, const std::vector<std::string>& written) {
      for (const auto& path : written) authorship.record_write(top + "/" + path, author);
      for (const auto& path : written) scanner.scan(top + "/" + path, true, counter);
      scanner.update_covers(counter);
      authorship.clear();
    };
    sh("mkdir -p .git/worktrees/inner");
    round(maker, {".git/worktrees"});
    sh("cd .git/worktrees/inner; cp ../../HEAD .; echo ../.. >commondir");
    authorship.record_write(top + "/.git/worktrees/inner/HEAD", also_writes_head);
    round(completer, {".git/worktrees/inner/HEAD", ".git/worktrees/inner/commondir"});
    return covered(CoverKind::kPin);
  }
};

TEST_F(WorktreeInTwoRounds, IsNotCoveredIfTheAgentMadeAllOfIt) {
  EXPECT_THAT(pinned_after(Author::kAgent, Author::kAgent), ElementsAre(".git"));
}

TEST_F(WorktreeInTwoRounds, IsCoveredIfTheOwnerMadeItsDirectory) {
  EXPECT_THAT(pinned_after(Author::kOwner, Author::kAgent), Contains(".git/worktrees/inner"));
}

TEST_F(WorktreeInTwoRounds, IsCoveredIfTheOwnerFilledTheAgentsDirectory) {
  EXPECT_THAT(pinned_after(Author::kAgent, Author::kOwner), Contains(".git/worktrees/inner"));
}

TEST_F(WorktreeInTwoRounds, IsCoveredIfTheAgentOnlyTouchedWhatTheOwnerFilled) {
  EXPECT_THAT(pinned_after(Author::kAgent, Author::kOwner, Author::kAgent),
              Contains(".git/worktrees/inner"));
}

TEST_F(Scanning, UnderReviewEveryFileOfTheProjectIsTheOwners) {
  config.mode = ShareMode::kReview;
  look(Author::kOwner);
  sh("git init -q; echo : | tee .git/hooks/pre-commit ../outside; ln ../outside");
  look(Author::kAgent, {".git", ".git/hooks/pre-commit"});
  EXPECT_TRUE(path_exists(top + "/.git/hooks/pre-commit"));
  EXPECT_THAT(state.warnings.paths(), IsEmpty());
}

TEST_F(Scanning, EscapesNamesInItsReport) {
  sh("touch \"$(printf '.env\\033[2J\\377')\"");
  look(Author::kOwner);
  look(Author::kOwner);
  EXPECT_THAT(report(state).warnings, ElementsAre(HasSubstr(".env\\x1b[2J\\xff")));
}

TEST(GitSettings, OnlyKnownOnesAreInert) {
  EXPECT_TRUE(is_inert({"remote.origin.url", "ssh://[::1]/a::b"}));
  EXPECT_TRUE(is_inert({"branch.a.b.merge", "refs/heads/a.b"}));
  for (const char* key : {"core.fsmonitor", "alias.st", "filter.x.clean", "submodule.x.update",
                          "remote.o.uploadpack", "includeif.gitdir:/.path", "not.invented.yet"}) {
    EXPECT_FALSE(is_inert({key, "x"})) << key;
  }
  EXPECT_FALSE(is_inert({"remote.origin.url", "ext::sh -c x"}));
}

TEST(GitSettings, TextsAreParsedTogetherOnlyIfNoneRunsIntoTheNext) {
  const std::string sound = "[core]\npager = x";
  EXPECT_THAT(
      parse_git_configs({sound, "# nothing\n", sound}),
      testing::Optional(ElementsAre(parse_git_config(sound), IsEmpty(), parse_git_config(sound))));
  for (const char* broken : {"[user]\nname = a\\", "[user]\nname = \"a\n", "[user \"a"}) {
    EXPECT_EQ(parse_git_configs({broken, sound}), std::nullopt) << broken;
  }
}

TEST(GitSettings, ASyntaxErrorHidesNothingBeforeIt) {
  EXPECT_THAT(parse_git_config("\xef\xbb\xbf[CORE] Pager = x\r\n[[["),
              testing::Optional(ElementsAre(GitSetting{"core.pager", "x"})));
}

}  // namespace
}  // namespace agentuser
