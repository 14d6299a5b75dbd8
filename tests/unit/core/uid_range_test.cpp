// Root's own check of the range of uids that the planner names.
#include <gmock/gmock.h>

#include "root/accounts/account.h"

namespace agentuser {
namespace {

using root::accounts::next_free_uid;

TEST(UidRange, RootRefusesWhatThePolicyCouldNotHaveSaid) {
  const std::vector<std::pair<uid_t, uid_t>> ranges{
      {0, 10}, {999, 2000}, {3000, 2000}, {61000, 61184}, {65535, 70000}, {70000, 1U << 31U}};
  for (const auto& range : ranges) {
    EXPECT_THAT([&] { next_free_uid(range.first, range.second, {}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("range of uids is not valid")))
        << range.first << "-" << range.second;
  }
  EXPECT_EQ(next_free_uid(1'900'000, 1'900'001, {1'900'000}), 1'900'001U);
}

}  // namespace
}  // namespace agentuser
