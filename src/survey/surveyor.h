#pragma once

#include <vector>

#include "discovery/preset.h"
#include "discovery/survey.h"

namespace agentuser {

/// The whole survey. It reads with the caller's rights, which must be the owner's.
Survey take_survey(const SurveyRequest& request, const std::vector<Preset>& presets);

}  // namespace agentuser
