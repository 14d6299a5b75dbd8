// Each of these carries one package manager's configuration without its credentials, and records
// the indexes that it names. The files are read directly, since asking npm or conda would take
// longer than all the rest of a start, and would run whatever the owner's PATH holds.
#pragma once

#include "owner/toolchains/package_indexes.h"

namespace agentuser::owner::toolchains {

void configure_npm(const Owner& owner, Carried& carried, PackageIndexes& indexes);
/// Does all that configure_npm() does too.
void configure_pnpm(const Owner& owner, Carried& carried, PackageIndexes& indexes);
void configure_pip(const Owner& owner, Carried& carried, PackageIndexes& indexes);
void configure_go(const Owner& owner, Carried& carried, PackageIndexes& indexes);
void configure_cargo(const Owner& owner, Carried& carried, PackageIndexes& indexes);
void configure_conda(const Owner& owner, Carried& carried, PackageIndexes& indexes);
void configure_maven(const Owner& owner, Carried& carried, PackageIndexes& indexes);

}  // namespace agentuser::owner::toolchains
