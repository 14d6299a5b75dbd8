// Which of an agent's changes `apply` holds back. Each refusal is paired with a change that passes.
#include "owner/review/rules.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "lib/base/error.h"
#include "lib/base/process.h"

namespace agentuser::owner::review {
namespace {

namespace fs = std::filesystem;
using enum Hold;
using testing::ElementsAre;
using testing::IsEmpty;

/// The owner's project, and the upper directory that holds what the agent has changed.
class Rules : public testing::Test {
 protected:
  Rules() {
    if (::mkdtemp(base_.data()) == nullptr) throw_errno("make", base_);
    for (const char* side : {"/project", "/upper"}) fs::create_directory(base_ + side);
    sides.rules.settings.emplace(ConfigFiles{}, AGENTUSER_SOURCE_DIR "/packaging/presets");
    sides.project_path = base_ + "/project";
    sides.project = open_file(sides.project_path, O_RDONLY | O_DIRECTORY);
    sides.upper = open_file(base_ + "/upper", O_RDONLY | O_DIRECTORY);
  }
  ~Rules() override { fs::remove_all(base_); }

  void owner_runs(const std::string& script) const {
    run_checked({"/bin/sh", "-ec", "export HOME=\"$0\"; cd \"$0/project\"\n" + script, base_});
  }
  void owner_has(const std::string& path) const { make("project", path); }
  void owner_has_a_commit() const {
    owner_runs(
        "git init -q; echo one > file; git add file\n"
        "git -c user.name=Ada -c user.email=ada@example.org commit -qm one");
  }

  /// The agent writes a file, or makes a directory if `path` ends in a slash.
  Change written(const std::string& path) const {
    make("upper", path);
    return change_at(path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
  }
  Change linked(const std::string& path) const {
    const fs::path link = fs::path(base_) / "upper" / path;
    fs::create_directories(link.parent_path());
    fs::remove_all(link);
    fs::create_symlink("elsewhere", link);
    return change_at(path);
  }
  Change deleted(const std::string& path) const {
    EXPECT_TRUE(entry_state(sides.project, path).exists()) << path;
    return {path, entry_state(sides.project, path)};
  }
  /// Both have written the file, so the scan has found a conflict.
  Change contested(const std::string& path) const {
    Change change = written(path);
    change.hold = kConflict;
    return change;
  }

  std::vector<Change> judged(std::vector<Change> changes) const {
    judge_changes(sides, changes);
    return changes;
  }
  std::vector<Hold> holds(std::vector<Change> changes) const {
    std::vector<Hold> found;
    for (const Change& change : judged(std::move(changes))) found.push_back(change.hold);
    return found;
  }
  Hold hold(const Change& change) const { return holds({change}).at(0); }

  ReviewSides sides;

 private:
  void make(const char* side, const std::string& path) const {
    const fs::path full = fs::path(base_) / side / path;
    fs::create_directories(full.parent_path());
    if (!path.ends_with('/')) std::ofstream(full) << side;
  }
  Change change_at(const std::string& path) const {
    return {path, entry_state(sides.project, path), entry_state(sides.upper, path)};
  }

  std::string base_ = fs::temp_directory_path() / "review-XXXXXX";
};

TEST_F(Rules, HoldWhatMatchesTheOwnersPatterns) {
  sides.rules.patterns = {"*.lock", "!free.lock", "/Makefile"};
  EXPECT_EQ(hold(written("deep/Cargo.lock")), kProtected);
  EXPECT_EQ(hold(written("free.lock")), kNone);
  EXPECT_EQ(hold(written("Makefile")), kProtected);
  EXPECT_EQ(hold(written("deep/Makefile")), kNone);
}

TEST_F(Rules, HoldEverythingBelowAProtectedDirectory) {
  sides.rules.patterns = {"ci/"};
  owner_has("ci/old.yml");
  owner_has("docs/old.yml");
  EXPECT_EQ(hold(written("ci/jobs/new.yml")), kProtected);
  EXPECT_EQ(hold(written("docs/ci")), kNone);
  EXPECT_EQ(hold(deleted("ci/old.yml")), kProtected);
  EXPECT_EQ(hold(deleted("docs/old.yml")), kNone);
}

TEST_F(Rules, HoldCoveredPathsButNotTheirNeighbours) {
  sides.rules.paths = {"keys", "app/.env"};
  EXPECT_EQ(hold(written("keys/new")), kProtected);
  EXPECT_EQ(hold(written("keyser/new")), kNone);
  EXPECT_EQ(hold(written("app/.env")), kProtected);
  EXPECT_EQ(hold(written("other/.env")), kNone);
}

TEST_F(Rules, HoldEditorSettingsThatStartPrograms) {
  for (const char* path : {".envrc", ".mcp.json", ".vscode/tasks.json",
                           "app/.claude/settings.local.json", ".opencode/plugin/p.js"}) {
    EXPECT_EQ(hold(written(path)), kProtected) << path;
  }
  for (const char* path : {".envrc.example", "tasks.json", ".vscode/extensions.json",
                           ".claude/skills/plain/SKILL.md"}) {
    EXPECT_EQ(hold(written(path)), kNone) << path;
  }
}

TEST_F(Rules, HoldASymlinkInPlaceOfASettingsDirectory) {
  EXPECT_EQ(hold(written(".vscode/")), kNone);
  EXPECT_EQ(hold(linked(".vscode")), kProtected);
  EXPECT_EQ(hold(linked("docs")), kNone);
}

TEST_F(Rules, HoldHooksAndConfigurationButNotACommit) {
  for (const char* path :
       {"hooks/pre-commit", "config", "config.worktree", "commondir", "info/attributes",
        "rebase-merge/git-rebase-todo", "sequencer/opts", "not-invented-yet"}) {
    EXPECT_EQ(hold(written(std::string(".git/") + path)), kProtected) << path;
  }
  for (const char* path : {"", "info/", "info/refs", "HEAD", "index", "logs/HEAD", "objects/ab/cd",
                           "lfs/objects/ab", "packed-refs", "refs/heads/config"}) {
    EXPECT_EQ(hold(written(std::string(".git/") + path)), kNone) << path;
  }
}

TEST_F(Rules, FindAGitDirectoryAtAnyDepthAndInAnyCase) {
  EXPECT_EQ(hold(written("vendor/lib/.git/config")), kProtected);
  EXPECT_EQ(hold(written("other/.GIT/config")), kProtected);
  EXPECT_EQ(hold(written(".github/config")), kNone);
}

TEST_F(Rules, HoldAGitFileOrSymlinkThatCouldLeadAnywhere) {
  EXPECT_EQ(hold(written("a/.git")), kProtected);
  EXPECT_EQ(hold(linked("b/.git")), kProtected);
  EXPECT_EQ(hold(written("c/.git/")), kNone);
  EXPECT_EQ(hold(written(".git/refs/heads/main")), kNone);
  EXPECT_EQ(hold(linked(".git/refs/heads/main")), kProtected);
}

TEST_F(Rules, HoldAlternatesAmongTheObjects) {
  for (const char* name : {"alternates", "http-alternates", "Alternates"}) {
    EXPECT_EQ(hold(written(std::string(".git/objects/info/") + name)), kProtected) << name;
  }
  EXPECT_EQ(hold(written(".git/objects/info/packs")), kNone);
  EXPECT_EQ(hold(written(".git/refs/heads/alternates")), kNone);
}

TEST_F(Rules, HoldTheLandmarkThatCompletesABareRepository) {
  owner_has("a/objects/");
  EXPECT_EQ(hold(written("a/HEAD")), kNone);
  EXPECT_THAT(holds({written("a/HEAD"), written("a/refs/")}), ElementsAre(kProtected, kProtected));
  EXPECT_EQ(hold(written("b/commondir")), kNone);
  owner_has("b/HEAD");
  EXPECT_EQ(hold(written("b/commondir")), kProtected);
}

TEST_F(Rules, HoldWhatCompletesARepositoryAtTheTopOfTheProject) {
  owner_has("objects/");
  owner_has("refs/");
  EXPECT_EQ(hold(written("config")), kNone);
  EXPECT_THAT(holds({written("HEAD"), written("config")}), ElementsAre(kProtected, kProtected));
}

TEST_F(Rules, HoldOnlyTheControlFilesOfABareRepository) {
  owner_runs("git init -q --bare bare");
  for (const std::string name : {"config", "config.worktree", "commondir", "hooks/update"}) {
    EXPECT_EQ(hold(written("bare/" + name)), kProtected) << name;
    EXPECT_EQ(hold(written("plain/" + name)), kNone) << name;
  }
  EXPECT_EQ(hold(written("bare/Config")), kProtected);
  EXPECT_EQ(hold(written("bare/HEAD")), kNone);
  EXPECT_EQ(hold(written("bare/refs/heads/config")), kNone);
}

TEST_F(Rules, TreatTheOwnersSubmodulesAsRepositories) {
  for (const std::string module : {".git/modules/libs/a", ".git/modules/libs/a/modules/inner"}) {
    owner_has(module + "/HEAD");
    EXPECT_EQ(hold(written(module + "/config")), kProtected) << module;
    EXPECT_EQ(hold(written(module + "/hooks/post-checkout")), kProtected) << module;
    EXPECT_EQ(hold(written(module + "/refs/heads/main")), kNone) << module;
  }
}

TEST_F(Rules, HoldASubmoduleThatOnlyTheAgentHas) {
  const std::vector changes{written(".git/modules/a/HEAD"), written(".git/modules/a/objects/ab")};
  EXPECT_THAT(holds(changes), ElementsAre(kProtected, kProtected));
  owner_has(".git/modules/a/HEAD");
  EXPECT_THAT(holds(changes), ElementsAre(kNone, kNone));
}

TEST_F(Rules, HoldRefsAndIndexTogetherButLetObjectsPass) {
  const auto with_main = [&](const Change& main) {
    return holds({main, written(".git/refs/heads/topic"), written(".git/index"),
                  written(".git/objects/ab/cd"), written("file")});
  };
  EXPECT_THAT(with_main(contested(".git/refs/heads/main")),
              ElementsAre(kConflict, kConflict, kConflict, kNone, kNone));
  EXPECT_THAT(with_main(written(".git/refs/heads/main")), testing::Each(kNone));
}

TEST_F(Rules, KeepAConflictToItsOwnRepository) {
  owner_has(".git/modules/a/HEAD");
  EXPECT_THAT(holds({contested(".git/modules/a/refs/heads/main"), written(".git/modules/a/index"),
                     written(".git/index")}),
              ElementsAre(kConflict, kConflict, kNone));
}

TEST_F(Rules, IgnoreAConflictInFilesThatHoldNoHistory) {
  for (const std::string name : {"FETCH_HEAD", "COMMIT_EDITMSG", "ORIG_HEAD"}) {
    EXPECT_THAT(holds({contested(".git/" + name), written(".git/index")}),
                ElementsAre(kNone, kNone))
        << name;
  }
  EXPECT_THAT(holds({contested(".git/MERGE_HEAD"), written(".git/index")}),
              ElementsAre(kConflict, kConflict));
}

TEST_F(Rules, CountTheIndexAsAConflictOnlyIfTheOwnerHasStagedSomething) {
  owner_has_a_commit();
  const std::vector changes{contested(".git/index"), written(".git/refs/heads/topic")};
  EXPECT_THAT(holds(changes), ElementsAre(kNone, kNone));
  owner_runs("echo two > file; git add file");
  EXPECT_THAT(holds(changes), ElementsAre(kConflict, kConflict));
}

TEST_F(Rules, DropTheDeletionOfAnObjectButNotOfARef) {
  for (const char* path : {".git/objects/ab/cd", ".git/lfs/objects/ef", ".git/refs/heads/old"}) {
    owner_has(path);
  }
  EXPECT_THAT(holds({deleted(".git/objects/ab/cd"), deleted(".git/lfs/objects/ef")}), IsEmpty());
  EXPECT_THAT(holds({deleted(".git/refs/heads/old")}), ElementsAre(kNone));
}

TEST_F(Rules, HoldAllOfARepositoryWhoseHeadIsDeleted) {
  for (const char* path : {".git/HEAD", ".git/objects/ab/cd", ".git/refs/heads/old"})
    owner_has(path);
  const auto with_head = [&](const Change& head) {
    return holds({head, deleted(".git/refs/heads/old"), deleted(".git/objects/ab/cd")});
  };
  EXPECT_THAT(with_head(deleted(".git/HEAD")), ElementsAre(kProtected, kProtected, kProtected));
  EXPECT_THAT(with_head(written(".git/HEAD")), ElementsAre(kNone, kNone));
}

TEST_F(Rules, FollowTheGitMode) {
  owner_runs("git init -q --bare bare");
  const auto in_mode = [&](GitMode mode) {
    sides.rules.git = mode;
    return holds({written("file"), written(".git/refs/heads/main"), written(".git/config"),
                  written("bare/config"), written(".envrc")});
  };
  EXPECT_THAT(in_mode(GitMode::kOpen), ElementsAre(kNone, kNone, kNone, kNone, kProtected));
  EXPECT_THAT(in_mode(GitMode::kGuarded),
              ElementsAre(kNone, kNone, kProtected, kProtected, kProtected));
  EXPECT_THAT(in_mode(GitMode::kReadOnly),
              ElementsAre(kNone, kProtected, kProtected, kProtected, kProtected));
}

TEST_F(Rules, SayWhichPartOfARepositoryAChangeIs) {
  const auto part = [&](const char* path) {
    const Change change = judged({written(path)}).at(0);
    return std::pair(change.in_git, change.git);
  };
  EXPECT_EQ(part(".git/objects/ab/cd"), std::pair(true, GitPart::kObject));
  EXPECT_EQ(part(".git/refs/heads/main"), std::pair(true, GitPart::kRef));
  EXPECT_EQ(part(".git/index"), std::pair(true, GitPart::kOther));
  EXPECT_EQ(part("objects/ab/cd"), std::pair(false, GitPart::kOther));
}

}  // namespace
}  // namespace agentuser::owner::review
