// agentuser-survey: a job of the daemon that looks at an owner's tools, with the owner's rights.
#include <nlohmann/json.hpp>

#include "base/credentials.h"
#include "base/job.h"
#include "discovery/preset.h"
#include "discovery/survey_json.h"
#include "survey/surveyor.h"

int main() {
  using namespace agentuser;
  return serve_job([](const Json& json, const ProgressSink& /*report*/) {
    // As root, it reads only the daemon's request and root's own presets.
    const SurveyRequest request = survey_request_from_json(json);
    const std::vector<Preset> presets = installed_presets();
    become(request.owner);
    return survey_to_json(take_survey(request, presets));
  });
}
