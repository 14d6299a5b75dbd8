#include "support/matchers.h"

#include <functional>
#include <utility>

namespace agentuser::lab {
namespace {

struct Outcome {
  using is_gtest_matcher = void;

  bool MatchAndExplain(const Result& result, std::ostream* /*explanation*/) const {
    return !result.timed_out && accepts(result);
  }
  void DescribeTo(std::ostream* stream) const { *stream << description; }
  void DescribeNegationTo(std::ostream* stream) const {
    *stream << "is not one that " << description;
  }

  std::string description;
  std::function<bool(const Result&)> accepts;
};

}  // namespace

ResultMatcher Succeeds() { return ExitsWith(0); }

ResultMatcher ExitsWith(int status) {
  return Outcome{"exits with " + std::to_string(status),
                 [=](const Result& result) { return result.status == status; }};
}

ResultMatcher Prints(const std::string& text) { return PrintsThat(testing::HasSubstr(text)); }

ResultMatcher PrintsExactly(const std::string& text) { return PrintsThat(testing::StrEq(text)); }

ResultMatcher PrintsThat(const testing::Matcher<const std::string&>& matcher) {
  return Outcome{
      "succeeds, and its stdout " + testing::DescribeMatcher<const std::string&>(matcher),
      [=](const Result& result) { return result.status == 0 && matcher.Matches(result.out); }};
}

ResultMatcher FailsWith(const std::string& text) {
  return Outcome{"fails, saying " + testing::PrintToString(text), [=](const Result& result) {
                   return result.status > 0 &&
                          (result.err + result.out).find(text) != std::string::npos;
                 }};
}

}  // namespace agentuser::lab
