// Decides which parts of /etc and /var/lib installed programs need, and may have: what anyone can
// read, a package ships or generates, and says nothing about the workstation or its people.
#pragma once

#include <set>

#include "lib/protocol/left_out.h"
#include "planner/package_paths.h"

namespace agentuser::planner {

/// Each is a mount, which costs time at every start.
inline constexpr std::size_t kMaxSystemPaths = 1024;
inline constexpr std::size_t kMaxSurveyedEntries = 200'000;

struct SystemSurvey {
  std::vector<std::string> paths;
  std::vector<LeftOut> left_out;
  /// The survey holds for as long as these paths have this stamp.
  std::vector<std::string> watched;
  std::size_t stamp = 0;

  AGENTUSER_FIELDS(paths, left_out, watched, stamp)
};

struct Workstation {
  /// Its names and its machine id, in lower case.
  std::set<std::string> names;
  /// The accounts of people, in lower case.
  std::set<std::string> people;
  /// What every path is looked for under, and who has to own it. Tests change these.
  std::string top;
  uid_t administrator = 0;

  static Workstation current();
};

SystemSurvey survey_system(const PackagePaths& packages, const Workstation& workstation);
/// Changes when one of the paths does, or the workstation's names or people.
std::size_t stamp_of(const std::vector<std::string>& paths, const Workstation& workstation);

}  // namespace agentuser::planner
