#include "cli/doctor/sshd.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "lib/base/files.h"

namespace agentuser::cli::doctor {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class SshdCheck : public testing::Test {
 protected:
  SshdCheck() {
    EXPECT_NE(::mkdtemp(directory_.data()), nullptr);
    write("agentuser.conf",
          "Match Group agentuser-agents\n  AuthorizedKeysCommand /x/agentuser-keys %U\n");
  }
  ~SshdCheck() override { remove_tree(directory_); }

  void write(const std::string& name, const std::string& text) const {
    replace_file(join_path(directory_, name), text, 0644);
  }

  [[nodiscard]] std::string judge(const std::string& text,
                                  const std::set<std::uint16_t>& ports = {22}) const {
    write("sshd_config", text);
    std::string said;
    for (const auto& finding : judge_sshd(read_sshd_config(directory_ + "/sshd_config"), ports)) {
      said += std::string(name_of(finding.health)) + ": " + finding.message + "; " + finding.remedy;
    }
    return said;
  }

  const std::string stock_ = "Include *.conf\nUsePAM yes\n";

 private:
  std::string directory_ = testing::TempDir() + "sshd-XXXXXX";
};

TEST_F(SshdCheck, AcceptsTheWaysThatPeopleWriteIt) {
  EXPECT_THAT(judge(stock_), StartsWith("ok"));
  EXPECT_THAT(judge("include\t\"*.conf\"\r\n usepam = Yes # why\r\n#AllowUsers ada\n"),
              StartsWith("ok"));
}

TEST_F(SshdCheck, NeedsTheDropInAndPam) {
  EXPECT_THAT(judge("UsePAM yes\n"), HasSubstr("does not read"));
  EXPECT_THAT(judge("Include *.conf\n"), HasSubstr("UsePAM is off"));
  write("00.conf", "\nUsePAM no\n");
  EXPECT_THAT(judge(stock_), HasSubstr("00.conf:2"));
}

TEST_F(SshdCheck, ReadsAccessLists) {
  for (const char* line : {"AllowUsers ada", "AllowUsers agent-*@10.*", "AllowGroups staff",
                           "DenyUsers agent-*", "DenyGroups *"}) {
    EXPECT_THAT(judge(stock_ + line), HasSubstr("sshd_config:3 keeps agents out")) << line;
  }
  for (const char* line :
       {"AllowUsers ada\nAllowUsers agent-*", "AllowUsers *@10.*,127.0.0.1", "DenyUsers root",
        "AllowGroups staff agentuser-agents", "Match User git\nAllowUsers git",
        "AllowUsers ada\nMatch Group agentuser-agents\nAllowUsers *"}) {
    EXPECT_THAT(judge(stock_ + line), StartsWith("ok")) << line;
  }
}

TEST_F(SshdCheck, FindsThePort) {
  EXPECT_THAT(judge(stock_, {}), HasSubstr("not listening"));
  EXPECT_THAT(judge(stock_ + "Port 2222", {22, 2222}), HasSubstr("ssh -p 2222"));
  EXPECT_THAT(judge(stock_ + "ListenAddress [::1]:2200", {2200}), HasSubstr("ssh -p 2200"));
  EXPECT_THAT(judge(stock_ + "Port 2222\nPort 22", {22, 2222}), StartsWith("ok"));
}

TEST_F(SshdCheck, EndsWhenFilesIncludeEachOther) {
  write("a.conf", "Include *.conf\n");
  write("b.conf", "Include *.conf\n");
  EXPECT_THAT(judge("Include agentuser.conf\n" + stock_), StartsWith("ok"));
}

}  // namespace
}  // namespace agentuser::cli::doctor
