// Each of these reads one package manager's configuration, records its registries, and gives the
// agent a configuration that is built from their addresses alone.
#pragma once

#include "owner/toolchains/package_indexes.h"

namespace agentuser::owner::toolchains {

void survey_npm(const Owner& owner, Registries& registries, OwnerTools& tools);
void survey_pip(const Owner& owner, Registries& registries, OwnerTools& tools);
void survey_go(const Owner& owner, Registries& registries, OwnerTools& tools);
void survey_cargo(const Owner& owner, Registries& registries, OwnerTools& tools);
void survey_conda(const Owner& owner, Registries& registries, OwnerTools& tools);
void survey_maven(const Owner& owner, Registries& registries, OwnerTools& tools);

}  // namespace agentuser::owner::toolchains
