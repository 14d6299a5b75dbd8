// Each of these reads one package manager's configuration, records its indexes, and gives the agent
// a configuration that is built from their addresses alone.
#pragma once

#include "owner/toolchains/package_indexes.h"

namespace agentuser::owner::toolchains {

void configure_npm(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools);
void configure_pip(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools);
void configure_go(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools);
void configure_cargo(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools);
void configure_conda(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools);
void configure_maven(const Owner& owner, PackageIndexes& indexes, OwnerTools& tools);

}  // namespace agentuser::owner::toolchains
