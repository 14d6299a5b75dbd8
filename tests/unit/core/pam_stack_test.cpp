#include "authorized_keys/pam_stack.h"

#include <gmock/gmock.h>

#include "lib/base/error.h"

namespace agentuser::authorized_keys {
namespace {

constexpr char kOurRule[] = "session [success=done ignore=ignore default=die] pam_agentuser.so\n";

/// Why sshd's stack would not do, or nothing.
std::string fault_of(const std::string& sshd, const std::string& common = kOurRule) {
  try {
    require_confining_stack(
        "sshd", [&](const std::string& name) { return name == "sshd" ? sshd : common; });
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(PamStack, AcceptsDebiansOwn) {
  EXPECT_EQ(
      fault_of("auth sufficient pam_unix.so\nsession required pam_loginuid.so\n@include "
               "common-session\n",
               std::string("session [default=1] pam_permit.so\nsession requisite pam_deny.so\n"
                           "session required pam_permit.so\n") +
                   kOurRule),
      "");
  EXPECT_EQ(fault_of("Session include common-session\r\n"), "");
  EXPECT_EQ(fault_of("session required \\\n  /lib/security/pam_agentuser.so\n"), "");
}

TEST(PamStack, RefusesOneThatLacksOrCanPassTheModule) {
  using testing::HasSubstr;
  EXPECT_THAT(fault_of("# @include common-session\n"), HasSubstr("is not in"));
  EXPECT_THAT(fault_of("auth required pam_agentuser.so\n"), HasSubstr("is not in"));
  EXPECT_THAT(fault_of("session optional pam_agentuser.so\n"), HasSubstr("goes on"));
  EXPECT_THAT(fault_of("session sufficient pam_sss.so\n@include common\n"),
              HasSubstr("pam_sss.so can skip"));
  EXPECT_THAT(fault_of("session [success=1 default=ignore] pam_krb5.so\n@include common\n"),
              HasSubstr("can skip"));
  EXPECT_THAT(fault_of("@include sshd\n"), HasSubstr("include each other"));
}

}  // namespace
}  // namespace agentuser::authorized_keys
