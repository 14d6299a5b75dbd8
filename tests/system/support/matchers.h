// Matchers for a command's result. A failure shows the command and its output. A timeout matches
// none.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/process.h"

namespace agentuser::lab {

using ResultMatcher = testing::Matcher<const Result&>;

ResultMatcher Succeeds();
ResultMatcher ExitsWith(int status);
/// Succeeds, and stdout holds `text`.
ResultMatcher Prints(const std::string& text);
ResultMatcher PrintsExactly(const std::string& text);
ResultMatcher PrintsThat(const testing::Matcher<const std::string&>& matcher);
/// Fails, and stderr or stdout holds `text`.
ResultMatcher FailsWith(const std::string& text);

}  // namespace agentuser::lab
