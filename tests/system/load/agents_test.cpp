// Five hundred agents run at once, and git is guarded in each.
// AGENTUSER_TEST_AGENTS replaces their number.
#include <sys/resource.h>

#include <deque>

#include "support/lab.h"

namespace agentuser::lab {
namespace {

/// The policy's default ceiling.
constexpr int kAgentsOfAnOwner = 20;

/// "./program" leaves a line in the home of whoever runs it. `plant` makes it a repository's hook
/// and its file system monitor, and `runs` prints in which of those ways git then runs it.
constexpr auto kGuardPrelude = R"sh(
  P=$PWD/program
  plant() { cp $P $1/.git/hooks/pre-commit; git -C $1 config core.fsmonitor $P; }
  runs() { : >~/ran; git -C $1 status >/dev/null; git -C $1 commit -qm x --allow-empty; sort -u ~/ran | xargs; }
)sh";
constexpr auto kGuardedRepository = R"sh(
  git init -q; printf '#!/bin/sh\necho ${0##*/} >>~/ran\n' >program; chmod 755 program
  git add .; git commit -qm First
)sh";
constexpr auto kRanBoth = "pre-commit program\n";

struct RunningAgent {
  const Person* owner;
  Agent agent;
  /// It keeps the sandbox from stopping, and its files from being judged at a hand-back.
  Process login;

  Result by_owner(const std::string& script) const {
    return owner->sh(kGuardPrelude + script, {.cwd = agent.project()});
  }
  Result by_agent(const std::string& script) const { return agent.sh(kGuardPrelude + script); }
};

void expect_guarded(const RunningAgent& one) {
  SCOPED_TRACE(one.agent.name());
  // The agent's hook and configuration are its own.
  ASSERT_THAT(one.by_agent("plant .; runs .; curl -sSf http://example.org >/dev/null"),
              PrintsExactly(kRanBoth));
  ASSERT_THAT(one.by_owner("runs ."), PrintsExactly("\n"));

  // A new repository has no second copy, so only the keeper's watch can guard it. That must also
  // tell the owner's from the agent's. The keeper takes events in order, so the owner's comes
  // first.
  one.by_owner("git init -q owners; plant owners").check();
  one.by_agent("git init -q agents; plant agents").check();
  const auto guarded = [&] {
    return one.by_owner("ls agents/.git/{config,hooks/pre-commit}.agentuser-aside");
  };
  ASSERT_TRUE(eventually(guarded, Succeeds()));
  // git distrusts a repository that is another user's, which must not be what stops it here.
  ASSERT_THAT(one.by_owner("runs agents; runs owners"),
              PrintsExactly(std::string("\n") + kRanBoth));
  const Json status = one.agent.status();
  ASSERT_THAT(status.at("flagged").dump(), testing::HasSubstr("pre-commit.agentuser-aside"));
}

/// The checks of `doctor` that failed or warn, by name.
std::map<std::string, std::string> doctors_complaints() {
  const Json report = Json::parse(root().agentuser({"doctor", "--json"}).out);
  std::map<std::string, std::string> complaints;
  for (const Json& check : report.at("checks")) {
    if (check.at("status") != "ok") complaints[check.at("name")] = check.at("message");
  }
  return complaints;
}

TEST(Load, FiveHundredAgentsRunAtOnceWithGitGuardedInEach) {
  const char* chosen = std::getenv("AGENTUSER_TEST_AGENTS");
  const int count = chosen != nullptr ? std::stoi(chosen) : 500;
  // `doctor` wants 16 groups to spare.
  ASSERT_GE(std::stoi(root().read("/proc/sys/fs/fanotify/max_user_groups")), count + 16)
      << "Each agent needs a fanotify group, and a container cannot raise its host's limit.\n"
         "  try, on the host: sudo sysctl fs.fanotify.max_user_groups=4096";
  // Each login takes four of this program's descriptors.
  rlimit descriptors{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &descriptors), 0);
  descriptors.rlim_cur = descriptors.rlim_max;
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &descriptors), 0);
  const auto complaints = doctors_complaints();

  std::deque<Person> owners;
  std::vector<RunningAgent> all;
  for (int number = 0; number < count; ++number) {
    if (number % kAgentsOfAnOwner == 0) {
      owners.emplace_back("owner" + std::to_string(owners.size()))
          .sh("git config --global safe.directory '*'")
          .check();
    }
    const Person& owner = owners.back();
    const std::string name = "p" + std::to_string(number);
    owner.sh(kGuardedRepository, {.cwd = owner.mkdir("src/" + name)}).check();
    const Agent agent = owner.create(name, {"--share", number % 2 == 0 ? "acl" : "mapped"});
    all.push_back({&owner, agent, agent.start(bash("echo inside; exec sleep infinity"))});
    all.back().login.wait_for_output("inside");
  }

  for (const RunningAgent& one : all) ASSERT_NO_FATAL_FAILURE(expect_guarded(one));
  const Json listed = Json::parse(root().agentuser({"list", "--all", "--json"}).text());
  EXPECT_EQ(
      std::ranges::count_if(listed, [](const Json& one) { return one["state"] == "running"; }),
      count);
  for (const RunningAgent& one : all) EXPECT_TRUE(one.login.running()) << one.login.so_far();
  EXPECT_EQ(doctors_complaints(), complaints);
}

}  // namespace
}  // namespace agentuser::lab
