#include "planner/system_view.h"

#include "lib/base/files.h"
#include "lib/base/symlinks.h"
#include "planner/system_survey.h"

namespace agentuser::planner {
namespace {

/// Nothing matches the stamp of a survey that is missing, or that another release wrote.
SystemSurvey read_survey(const Opaque& packed) try {
  return unpack<SystemSurvey>(packed.bytes);
} catch (const Error&) {
  return {};
}

/// Root follows no symlink, so it is given each one on the way and the place where they end. Empty
/// if the path is missing, or if a link is not root's: its maker would choose what is shown.
std::vector<std::string> steps_to(const std::string& path) {
  const auto is_roots_alone = [](const std::string& place) {
    struct stat status {};
    return ::lstat(place.c_str(), &status) == 0 && status.st_uid == 0 &&
           (S_ISLNK(status.st_mode) || (status.st_mode & (S_IWGRP | S_IWOTH)) == 0);
  };
  std::vector<std::string> steps;
  const auto end = resolve_path(path, [&](const PathStep& step) {
    if (!step.is_symlink()) return step.exists;
    steps.push_back(step.path);
    return is_roots_alone(step.path) && is_roots_alone(parent_path(step.path));
  });
  if (!end) return {};
  steps.push_back(*end);
  return steps;
}

}  // namespace

SystemView plan_system_view(const SystemViewRequest& request) {
  const Workstation workstation = Workstation::current();
  SystemSurvey survey = read_survey(request.survey);
  SystemView view;
  if (survey.stamp != stamp_of(survey.watched, workstation) || survey.watched.empty()) {
    // A survey that fails shows less, and must not keep anybody out. The next start tries again.
    survey = {};
    if (run_and_log([&] { survey = survey_system(read_package_paths(), workstation); }) != 0) {
      leave_out(survey.left_out, "most of /etc and /var/lib", "could not be examined",
                "journalctl -u agentuserd-planner");
    }
    view.survey = pack(survey);
  }
  std::set<std::string> shown;
  for (const std::string& path : request.expose)
    std::ranges::copy(steps_to(path), std::inserter(shown, shown.end()));
  view.paths.assign(shown.begin(), shown.end());
  std::erase_if(survey.paths, [&](const auto& path) { return is_within_any(path, view.paths); });
  shown.insert(survey.paths.begin(), survey.paths.end());
  view.paths.assign(shown.begin(), shown.end());
  return view;
}

std::vector<LeftOut> left_out_of_system(const Opaque& survey,
                                        const std::vector<std::string>& expose) {
  std::vector<LeftOut> groups = read_survey(survey).left_out;
  for (LeftOut& group : groups)
    std::erase_if(group.items, [&](const auto& path) { return is_within_any(path, expose); });
  for (const std::string& path : expose) {
    if (!steps_to(path).empty()) continue;
    leave_out(
        groups, path,
        "is missing, is closed to others, or leads through a symlink that is not root's alone",
        "ask an administrator to correct the policy's [system] expose");
  }
  return groups;
}

}  // namespace agentuser::planner
