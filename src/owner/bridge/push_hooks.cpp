#include "owner/bridge/push_hooks.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "owner/bridge/caller.h"
#include "owner/bridge/owners_git.h"
#include "owner/bridge/rules.h"

namespace agentuser::owner::bridge {
namespace {

constexpr std::size_t kMaxBranchesInPush = 64;
constexpr std::size_t kLfsObjectsAtOnce = 500;
constexpr char kOutcomesName[] = "outcomes";

bool is_no_commit(const std::string& id) { return id.find_first_not_of('0') == id.npos; }

void note_outcome(const std::string& outcome, const std::string& message) {
  write_all(open_file(kOutcomesName, O_WRONLY | O_CREAT | O_APPEND, 0600).get(),
            outcome + " " + printable(message.substr(0, 1024)) + "\n");
}

int run_hook(const std::function<void()>& work) try {
  work();
  return 0;
} catch (const GitFailure& failure) {
  note_outcome("refused", "the remote did not take a push: " + join(words(failure.what()), " "));
  write_all(STDERR_FILENO, failure.what() + std::string("\n"));
  return 1;
} catch (const std::exception& error) {
  note_outcome("refused", std::string("refused a push: ") + error.what());
  write_all(STDERR_FILENO, "agentuser: " + describe(error) + "\n");
  return 1;
}

void judge_update(const BridgeConfig& config, const OwnersGit& git, const std::string& ref,
                  const std::string& from, const std::string& to) {
  require_pushable(config, {ref, is_no_commit(to)});
  if (git.run(".", {"cat-file", "-t", to}) != "commit")
    throw Error("a branch can only point at a commit");
  const std::string known(
      trim(git.attempt(".", {"show-ref", "--verify", "--hash", "--", ref}).out));
  if (known != (is_no_commit(from) ? "" : from))
    throw Error(ref + " is not where the push says", "git fetch");
  const bool rewrites =
      !known.empty() && git.attempt(".", {"merge-base", "--is-ancestor", known, to}).status != 0;
  require_pushable(config, {.ref = ref, .rewrites = rewrites});
}

void upload_lfs_objects(const OwnersGit& git) {
  if (!path_exists(kLfsObjects)) return;
  std::vector<std::string> objects;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kLfsObjects)) {
    if (entry.is_regular_file()) objects.push_back(entry.path().filename());
  }
  while (!objects.empty()) {
    std::vector<std::string> arguments{"lfs", "push", "--object-id", "origin"};
    for (; !objects.empty() && arguments.size() < kLfsObjectsAtOnce; objects.pop_back())
      arguments.push_back(objects.back());
    git.run(".", arguments);
  }
}

}  // namespace

int run_pre_receive_hook() {
  return run_hook([] {
    // The rules are read now, since the agent may have kept the push open while they changed.
    const BridgeConfig config = read_bridge_config();
    const OwnersGit git(own_environment());
    const auto lines = split(trim(read_all(STDIN_FILENO, kSmallFileLimit, "the push")), '\n');
    if (lines.size() > kMaxBranchesInPush)
      throw Error("a push has more than the limit of 64 branches", "push fewer at a time");
    for (const std::string& line : lines) {
      const std::vector<std::string> fields = split(line, ' ');
      if (fields.size() != 3) throw Error("a push names no plain ref");
      judge_update(config, git, fields[2], fields[0], fields[1]);
    }
    git.require_reachable(config, git.run(".", {"remote", "get-url", "--push", "origin"}));
    upload_lfs_objects(git);
  });
}

int run_update_hook(const std::string& ref, const std::string& from, const std::string& to) {
  return run_hook([&] {
    // git gives this hook each ref by itself, so no name can hide a second line in this check.
    const BridgeConfig config = read_bridge_config();
    const OwnersGit git(own_environment());
    judge_update(config, git, ref, from, to);
    // The remote may have moved on since the mirror was made, and git checks against that.
    std::vector<std::string> arguments{"push", "--quiet"};
    if (config.git.force_push) arguments.push_back("--force-with-lease=" + ref + ":" + from);
    arguments.insert(arguments.end(), {"--", "origin", to + ":" + ref});
    const Output output = git.attempt(".", arguments);
    if (output.status != 0) throw GitFailure(for_the_agent(output.err));
    note_outcome("done", "pushed " + to + " to " + ref);
    if (!output.err.empty()) write_all(STDERR_FILENO, for_the_agent(output.err) + "\n");
  });
}

std::vector<std::pair<std::string, std::string>> read_push_outcomes(const std::string& repository) {
  std::vector<std::pair<std::string, std::string>> outcomes;
  for (const std::string& line :
       split(read_file_if_present(join_path(repository, kOutcomesName)).value_or(""), '\n')) {
    const std::size_t space = line.find(' ');
    if (space != line.npos) outcomes.emplace_back(line.substr(0, space), line.substr(space + 1));
  }
  return outcomes;
}

}  // namespace agentuser::owner::bridge
