// A directory of the user who runs the tests, shared with a uid that nobody has.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "lib/base/capture.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/protocol/keeper_state.h"
#include "lib/tree/trees.h"
#include "planner/file_report.h"

namespace agentuser {

using namespace tree;

class ScratchTree : public testing::Test {
 protected:
  static constexpr uid_t kAgentUid = 70'002;

  ScratchTree() : base(make_base()), top(base + "/project"), trees(open_top()) {
    config.name = "test";
    config.owner = {.uid = ::getuid(), .gid = ::getgid(), .home = base};
    config.agent = {.uid = kAgentUid};
    config.state_directory = base;
    config.trees = {{top}};
  }
  ~ScratchTree() override { run({.arguments = {"/bin/sh", "-c", kRemove, base}}); }

  /// Runs a script in the tree, and returns what it prints.
  std::string sh(const std::string& script) const {
    return run_checked(
        {"/bin/sh", "-ec", "umask 022; export HOME=$0; cd $0/project\n" + script, base});
  }

  [[nodiscard]] Inode at(const std::string& relative) const {
    return trees.open_file(top + "/" + relative).value();
  }

  /// What the owner is told, from the state in its stored form.
  [[nodiscard]] planner::FileReport report(const KeeperState& state) const {
    return planner::report_on_files({.stored = {.granted = format_keeper_state(state)}}, top);
  }

  std::string base;
  std::string top;
  Trees trees;
  KeeperConfig config;
  ProgressCounter counter;

 private:
  static constexpr auto kRemove = "chmod -R u+rwX $0; rm -rf $0";

  static std::string make_base() {
    // Thousands of ACL changes are far quicker in memory.
    const std::string parent = ::access("/dev/shm", W_OK) == 0 ? "/dev/shm" : testing::TempDir();
    std::string path = std::filesystem::canonical(parent) / "sharing-XXXXXX";
    if (::mkdtemp(path.data()) == nullptr) throw_errno("make", path);
    return path;
  }

  Trees open_top() const {
    make_directory(top, 0755);
    std::vector<OpenTree> open;
    open.push_back({top, TreeRole::kProject, open_exactly(top).value()});
    return Trees(std::move(open));
  }
};

}  // namespace agentuser
