// The survey's request and result as they pass between the daemon and agentuser-survey.
#pragma once

#include "base/json.h"
#include "discovery/survey.h"

namespace agentuser {

/// Of the settings, only those that the survey reads are carried.
Json survey_request_to_json(const SurveyRequest& request);
SurveyRequest survey_request_from_json(const Json& json);

Json survey_to_json(const Survey& survey);
/// Throws unless every path is normal, since the result comes from a process with the owner's ids.
Survey survey_from_json(const Json& json);

}  // namespace agentuser
