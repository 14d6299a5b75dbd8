// A person with a project, for tests that run in both ways of sharing.
#pragma once

#include <optional>
#include <string>

#include "support/lab.h"

namespace agentuser::lab {

class Project : public testing::Test {
 protected:
  /// Runs a script as the owner, in the project.
  Result owner(const std::string& script) const { return ada.sh(script, {.cwd = project}); }
  /// Every name, owner, mode and ACL under `path`.
  static std::string permissions_under(const fs::path& path) {
    return root()
        .sh("find . ! -type l -print0 | sort -z | xargs -0 getfacl -n", {.cwd = path})
        .text();
  }
  /// A login that stays open, so that the agent's files are not handed back between its commands.
  static Process keep_busy(const Agent& agent) {
    Process login = agent.start(bash("echo up; exec sleep infinity"));
    login.wait_for_output("up");
    return login;
  }
  /// The sentences under `key` in the agent's status.
  static auto said(const Agent& agent, const char* key) {
    return [&agent, key] { return agent.status().at(key).dump(); };
  }

  Person ada{"ada"};
  fs::path project = ada.mkdir("src/site");
};

class EitherMode : public Project, public testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] static bool mapped() { return std::string(GetParam()) == "mapped"; }
  Agent create(const Arguments& flags = {}) const {
    return ada.create("site", concat({"--share", GetParam(), "--network", "none"}, flags));
  }
  Result try_create(const Arguments& flags = {}) const {
    return ada.agentuser(concat({"create", "site", "--share", GetParam()}, flags),
                         {.cwd = project});
  }
};

#define IN_BOTH_MODES(suite)                                          \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("acl", "mapped"), \
                           [](const auto& each) { return std::string(each.param); })

}  // namespace agentuser::lab
