// Each of these reads one package manager's configuration, records its registries, and gives the
// agent a configuration that is built from their addresses alone.
#pragma once

#include "survey/owner.h"
#include "survey/registry.h"

namespace agentuser {

void survey_npm(const Owner& owner, Registries& registries, Survey& survey);
void survey_pip(const Owner& owner, Registries& registries, Survey& survey);
void survey_go(const Owner& owner, Registries& registries, Survey& survey);
void survey_cargo(const Owner& owner, Registries& registries, Survey& survey);
void survey_conda(const Owner& owner, Registries& registries, Survey& survey);
void survey_maven(const Owner& owner, Registries& registries, Survey& survey);

}  // namespace agentuser
