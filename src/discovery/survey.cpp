#include "discovery/survey.h"

#include <nlohmann/json.hpp>

#include "base/job.h"
#include "base/locations.h"
#include "discovery/survey_json.h"

namespace agentuser {

Survey run_survey(const SurveyRequest& request) {
  const Job job{.arguments = {kSurveyProgram}, .patience = std::chrono::seconds(30)};
  return survey_from_json(run_job(job, survey_request_to_json(request)));
}

}  // namespace agentuser
