#include "root/sandbox/mount_plan.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/protocol/owner_tools.h"
#include "root/init/covers.h"
#include "root/workspace/workspace.h"

namespace agentuser::root::sandbox {
namespace {

std::vector<Mount> mounts_of_project(const std::string& path) {
  return workspace::Workspace::of({.name = "site", .trees = {{.path = path}}})->mounts();
}

PlanInput sample_input() {
  return {
      .name = AgentName("site"),
      .owner = {"ada", 1000, 1000, {1000}, "/home/ada", "/bin/bash"},
      .agent = {"agent-site", 65536, 990, {990}, "/var/lib/agentuser/homes/site", ""},
      .trees = mounts_of_project("/home/ada/src/site"),
      .expose_roots = {"/srv"},
      .host = {.etc = {"alternatives", "shadow", "ssh", "sudoers"}, .cgroup = "/sys/fs/cgroup/x"}};
}

std::optional<Mount> mount_at(const SandboxPlan& plan, const std::string& target) {
  const auto found = std::ranges::find(plan.mounts, target, &Mount::target);
  return found == plan.mounts.end() ? std::nullopt : std::optional(*found);
}

TEST(MountPlan, OnlyTheProjectTheHomeAndThePrivateCopiesAreWritableHostPaths) {
  PlanInput input = sample_input();
  input.expose = {"/srv/data"};
  input.view.expose = {"/home/ada/.nvm/versions/node/v22"};
  std::vector<std::string> writable;
  for (const auto& mount : plan_sandbox(input).mounts) {
    if (mount.writable && mount.kind != MountKind::kFilesystem) writable.push_back(mount.target);
  }
  EXPECT_THAT(writable, testing::UnorderedElementsAre("/home/ada/src/site", "/home/agent-site",
                                                      "/run/agentuser/covers/copies"));
}

TEST(MountPlan, EtcIsAShortList) {
  const SandboxPlan plan = plan_sandbox(sample_input());
  for (const char* path : {"/etc/alternatives", "/etc/passwd"})
    EXPECT_TRUE(mount_at(plan, path)) << path;
  for (const char* path : {"/etc", "/etc/shadow", "/etc/ssh", "/etc/sudoers"})
    EXPECT_FALSE(mount_at(plan, path)) << path;
}

TEST(MountPlan, TheSystemViewIsReadOnlyAndReplacesNothingOfRoots) {
  PlanInput input = sample_input();
  input.host.system = {{"/etc/php", S_IFDIR | 0755},
                       {"/etc/passwd", S_IFREG | 0644},
                       {"/etc/ssl", S_IFDIR | 0755},
                       {"/var/lib/tool/socket", S_IFSOCK | 0666}};
  const SandboxPlan plan = plan_sandbox(input);
  EXPECT_EQ(plan.mounts.size(), plan_sandbox(sample_input()).mounts.size() + 1);
  EXPECT_FALSE(mount_at(plan, "/etc/php").value().writable);
  EXPECT_EQ(mount_at(plan, "/etc/php").value().mapping, Mapping::kNever);
}

TEST(MountPlan, GpuNodesComeOnlyWhenGiven) {
  PlanInput input = sample_input();
  EXPECT_FALSE(mount_at(plan_sandbox(input), "/dev/kfd"));
  input.host.devices = {"/dev/kfd"};
  EXPECT_TRUE(mount_at(plan_sandbox(input), "/dev/kfd"));
}

TEST(MountPlan, OthersFilesCanBeExposedOnlyUnderTheRoots) {
  PlanInput input = sample_input();
  input.expose = {"/srv/data", "/home/bob/notes"};
  const SandboxPlan plan = plan_sandbox(input);
  EXPECT_FALSE(mount_at(plan, "/srv/data").value().must_own);
  EXPECT_TRUE(mount_at(plan, "/home/bob/notes").value().must_own);
}

TEST(MountPlan, AProjectInASystemPlaceIsRefused) {
  for (const char* path : {"/", "/home", "/etc/x", "/var", "/var/log/x", "/usr/local/src/x", "/tmp",
                           "/home/agent-site/x", "/run/x"}) {
    PlanInput input = sample_input();
    input.trees = mounts_of_project(path);
    EXPECT_THROW(plan_sandbox(input), Error) << path;
  }
}

TEST(MountPlan, NothingAmongTheOwnersToolsLandsWhereRootLooks) {
  const std::vector<std::string> names{"etc", "var", "log", "lib", "home", "ada", "run",
                                       "dev", "usr", "..",  "",    "srv",  "x"};
  const std::size_t fixed = plan_sandbox(sample_input()).mounts.size();
  std::mt19937 random(5);
  std::size_t placed = 0;
  for (int round = 0; round < 600; ++round) {
    std::string path;
    for (auto depth = random() % 3 + 1; depth > 0; --depth)
      path += "/" + names[random() % names.size()];
    PlanInput input = sample_input();
    if (round % 3 == 0) input.view.expose = {path};
    if (round % 3 == 1) input.view.links = {{path, "/tmp"}};
    if (round % 3 == 2) input.view.stores = {{path, "name"}};
    if (plan_sandbox(input).mounts.size() == fixed) continue;
    ++placed;
    ASSERT_TRUE(is_normal_path(path)) << path;
    for (const char* used :
         {"/etc", "/var/log", "/var/lib", "/run", "/dev", "/usr", "/lib", "/home/agent-site"}) {
      ASSERT_FALSE(is_within(path, used) || is_within(used, path)) << path;
    }
  }
  EXPECT_GT(placed, 50U);
}

TEST(MountPlan, ParentsComeFirstAndTheOwnersLinksLast) {
  PlanInput input = sample_input();
  input.expose = {"/home/ada/src"};
  input.view.links = {{"/home/ada/.local/bin/claude", "../share/claude"}};
  const auto mounts = plan_sandbox(input).mounts;
  EXPECT_EQ(mounts.back().target, "/home/ada/.local/bin/claude");
  for (std::size_t i = 0; i < mounts.size(); ++i) {
    for (std::size_t later = i + 1; later < mounts.size(); ++later) {
      EXPECT_FALSE(is_within(mounts[i].target, mounts[later].target)) << mounts[i].target;
    }
  }
}

TEST(MountPlan, ReachesInitUnchanged) {
  PlanInput input = sample_input();
  const std::vector<Cover> covers{{"/home/ada/src/site/\xff\n", CoverKind::kHide}};
  input.view.covers = pack(covers);
  const SandboxPlan plan = plan_sandbox(input);
  const auto read = unpack<SandboxPlan>(pack(plan).bytes);
  EXPECT_TRUE(read.mounts == plan.mounts);
  EXPECT_TRUE(unpack<std::vector<Cover>>(read.covers.bytes) == covers);
}

TEST(Covers, OfEveryKindApplyInsideASharedTreeButOnlyHideElsewhere) {
  using enum CoverKind;
  const SandboxPlan plan = plan_sandbox(sample_input());
  for (const CoverKind kind : {kPin, kReadOnly, kHide, kFollowsGit, kPrivateCopy}) {
    EXPECT_TRUE(init::may_apply({"/home/ada/src/site/.git/config", kind}, plan));
    for (const char* path : {"/home/ada/src/site-2/file", "/home/ada/src", "/opt/tool/token"})
      EXPECT_EQ(init::may_apply({path, kind}, plan), kind == kHide) << path;
  }
}

TEST(Covers, NeverApplyWhereRootLooks) {
  using enum CoverKind;
  const SandboxPlan plan = plan_sandbox(sample_input());
  for (const CoverKind kind : {kPin, kReadOnly, kHide, kFollowsGit, kPrivateCopy}) {
    EXPECT_TRUE(init::may_apply({"/home/ada/src/site/etc/passwd", kind}, plan));
    for (const char* path : {"/etc/passwd", "/usr/bin/su", "/home/agent-site/.ssh", "/", "",
                             "/home/ada/src/site/../../../../etc/passwd", "etc/passwd"}) {
      EXPECT_FALSE(init::may_apply({path, kind}, plan)) << path;
    }
  }
}

}  // namespace
}  // namespace agentuser::root::sandbox
