// Waiting for something to come about, without asserting how soon.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/process.h"

namespace agentuser::lab {

/// Calls `probe` until `matcher` accepts what it returns:
///   EXPECT_TRUE(eventually([&] { return agent.run({"cat", "new"}); }, Prints("text")));
template <typename Probe, typename Matcher>
testing::AssertionResult eventually(Probe probe, const Matcher& matcher,
                                    std::chrono::seconds limit = kWaitDeadline) {
  using std::chrono::milliseconds;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (milliseconds pause{10};; pause = std::min(pause * 2, milliseconds{250})) {
    const auto& value = probe();
    if (testing::Value(value, matcher)) return testing::AssertionSuccess();
    if (std::chrono::steady_clock::now() > deadline) {
      return testing::AssertionFailure() << "waited " << limit.count() << " s for a value that "
                                         << testing::DescribeMatcher<decltype(value)>(matcher)
                                         << "; the last was: " << testing::PrintToString(value);
    }
    std::this_thread::sleep_for(pause);
  }
}

/// Calls `condition` until it is true.
template <typename Condition>
testing::AssertionResult eventually(Condition condition,
                                    std::chrono::seconds limit = kWaitDeadline) {
  return eventually([&] { return static_cast<bool>(condition()); }, testing::IsTrue(), limit);
}

}  // namespace agentuser::lab
