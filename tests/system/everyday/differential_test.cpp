// The owner and the agent take turns at random commands, and must get what one user gets alone.
// AGENTUSER_TEST_SEEDS, a list of numbers with spaces between, replaces the fixed seeds.
#include <sys/stat.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <tuple>
#include <vector>

#include "everyday/random_commands.h"
#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

constexpr int kTurns = 16;
constexpr int kCommandsInATurn = 8;

/// With fixed dates, equal histories have equal hashes.
constexpr auto kFixedDates =
    "export GIT_{AUTHOR,COMMITTER}_DATE='1700000000 +0000' GIT_EDITOR=true; umask 022\n";

constexpr auto kMakeClones = R"(
    git init -q ~/origin; cd ~/origin; mkdir -p src/lib docs
    for path in a.txt run.sh src/a.txt src/b.txt src/lib/notes docs/notes; do seq 5 >$path; done
    chmod +x run.sh; git add .; git commit -qm first
    for branch in feature release; do
      git switch -qc $branch main; echo $branch | tee -a a.txt >docs/$branch
      git add .; git commit -qm $branch
    done
    git switch -q main
    for clone in ~/src/site ~/alone; do git clone -q --no-hardlinks ~/origin $clone; done)";

constexpr auto kDescribeRepository = R"(
    git for-each-ref --format='%(refname) %(objectname) %(upstream)'; cat .git/HEAD
    git stash list --format='%H %gs'; git ls-files --stage
    git --no-optional-locks status --short)";

std::vector<unsigned> seeds() {
  const char* chosen = std::getenv("AGENTUSER_TEST_SEEDS");
  std::istringstream words(chosen != nullptr ? chosen : "1 2 3");
  return {std::istream_iterator<unsigned>(words), std::istream_iterator<unsigned>()};
}

/// A script that prints the command's exit status, and sends the command's output to stderr.
std::string reporting_status(const std::string& command) {
  return "(" + command + ") >&2 </dev/null; echo $?\n";
}

/// Only the owner's bits of a mode count, because under `acl` the group's show the ACL's mask and a
/// default ACL overrides the umask. A file's time counts if a command has set it to an old date.
std::string describe_file(const fs::path& path) {
  constexpr time_t kLatestSetDate = 1'500'000'000;
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return "unreadable";
  if (S_ISLNK(status.st_mode)) return "link to " + fs::read_symlink(path).string();
  std::ostringstream text;
  text << "mode " << ((status.st_mode & S_IRWXU) >> 6) << "xx";
  if (S_ISDIR(status.st_mode)) return "directory, " + text.str();
  if (status.st_mtime < kLatestSetDate) text << ", dated " << status.st_mtime;
  std::ifstream file(path);
  return text.str() + ", " +
         testing::PrintToString(std::string(std::istreambuf_iterator<char>(file), {}));
}

std::string describe_files(const fs::path& top) {
  std::map<fs::path, std::string> files;
  for (fs::recursive_directory_iterator entry(top), end; entry != end; ++entry) {
    if (entry->path() == top / ".git") entry.disable_recursion_pending();
    files[entry->path().lexically_relative(top)] = describe_file(entry->path());
  }
  std::string text;
  for (const auto& [path, description] : files) text += path.string() + ": " + description + '\n';
  return text;
}

class TakingTurns : public Project,
                    public testing::WithParamInterface<std::tuple<const char*, unsigned>> {
 protected:
  [[nodiscard]] std::string describe(const fs::path& top) const {
    return describe_files(top) + ada.sh(kDescribeRepository, {.cwd = top}).text();
  }

  /// Unlike `bash`, these arguments go on after a command that fails.
  static Arguments shell(const std::string& script) { return {"bash", "-c", kFixedDates + script}; }

  fs::path alone = ada.home() / "alone";
};

TEST_P(TakingTurns, GivesWhatOneUserGetsAlone) {
  const auto [mode, seed] = GetParam();
  ada.sh(std::string(kFixedDates) + kMakeClones).check();
  const Agent agent = ada.create("site", {"--share", mode, "--network", "none"});
  RandomCommands commands(seed, alone);
  std::string history = "AGENTUSER_TEST_SEEDS=" + std::to_string(seed) + " repeats this:\n";
  int successes = 0;

  for (int turn = 0; turn < kTurns; ++turn) {
    const bool agents_turn = turn % 2 == 0;
    history += agents_turn ? "# The agent's turn.\n" : "# The owner's turn.\n";
    std::string script;
    std::string statuses;
    for (int count = 0; count < kCommandsInATurn; ++count) {
      const std::string command = commands.next();
      const std::string status = ada.run(shell(reporting_status(command)), {.cwd = alone}).text();
      script += reporting_status(command);
      statuses += status + '\n';
      history += command + "  # Alone, it exits with " + status + ".\n";
      successes += status == "0" ? 1 : 0;
    }
    const Result shared =
        agents_turn ? agent.run(shell(script)) : ada.run(shell(script), {.cwd = project});
    ASSERT_EQ(shared.out, statuses) << history << "The last turn printed:\n" << shared.err;
    ASSERT_EQ(describe(project), describe(alone)) << history;
  }

  EXPECT_GT(successes, kTurns * kCommandsInATurn / 3) << "too few commands did anything";
  EXPECT_EQ(said(agent, "flagged")(), "[]") << history;
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_EQ(describe(project), describe(alone)) << history << "# The agent was destroyed.";
}

INSTANTIATE_TEST_SUITE_P(
    , TakingTurns, testing::Combine(testing::Values("acl", "mapped"), testing::ValuesIn(seeds())),
    [](const auto& each) {
      return std::get<0>(each.param) + ("_" + std::to_string(std::get<1>(each.param)));
    });

}  // namespace
}  // namespace agentuser::lab
