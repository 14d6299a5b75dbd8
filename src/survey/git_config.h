// Git inside a sandbox: the owner's name and habits, and none of their keys or helpers.
#pragma once

#include "discovery/survey.h"
#include "survey/owner.h"

namespace agentuser {

/// Fills in `gitconfig`, and adds the global ignore file and any notes.
void survey_git(const Owner& owner, Survey& survey);

}  // namespace agentuser
