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

/// Root follows no symlink, so it is given each one on the way and the place where they end.
std::vector<std::string> with_symlinks(const std::vector<std::string>& paths) {
  std::set<std::string> all;
  for (const std::string& path : paths) {
    const auto keep_link = [&](const PathStep& step) {
      if (step.is_symlink()) all.insert(step.path);
      return true;
    };
    all.insert(resolve_path(path, keep_link).value_or(path));
  }
  return {all.begin(), all.end()};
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
  view.paths = with_symlinks(request.expose);
  std::erase_if(survey.paths, [&](const auto& path) { return is_within_any(path, view.paths); });
  view.paths.insert(view.paths.end(), survey.paths.begin(), survey.paths.end());
  return view;
}

std::vector<LeftOut> left_out_of_system(const Opaque& survey,
                                        const std::vector<std::string>& expose) {
  std::vector<LeftOut> groups = read_survey(survey).left_out;
  for (LeftOut& group : groups)
    std::erase_if(group.items, [&](const auto& path) { return is_within_any(path, expose); });
  return groups;
}

}  // namespace agentuser::planner
