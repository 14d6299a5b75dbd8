// What the tests of an owner's set-up share.
#pragma once

#include "support/model.h"

namespace agentuser::lab {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class OwnersSetup : public testing::Test {
 protected:
  OwnersSetup() { ada.run({"git", "init", "-q", project}).check(); }

  /// The script must succeed outside, and print the same by `run` and by ssh.
  void expect_as_outside(const Agent& agent, const std::string& script) const {
    const Result outside = ada.sh(script, {.cwd = project});
    ASSERT_THAT(outside, Succeeds());
    EXPECT_THAT(agent.sh(script), PrintsExactly(outside.out));
    EXPECT_THAT(agent.ssh(bash(script)), PrintsExactly(outside.out));
  }
  void stop() const { ada.agentuser({"stop", "myproj"}).check(); }
  [[nodiscard]] std::string left_out() const {
    return Json::parse(ada.agentuser({"status", "myproj", "--json"}).text()).at("left_out").dump();
  }

  Person ada{"ada"};
  fs::path project = ada.mkdir("src/myproj");
};

}  // namespace agentuser::lab
