// The files that the owner's settings and variables name.
#pragma once

#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// Carries a file or directory to `target` in the agent's home, where the owner's path leads too.
bool carry_to(Carried& carried, const std::string& source, const std::string& target,
              const std::vector<std::string>& skip = {});
/// Carries a file or directory unless it is visible, and returns its path inside.
std::optional<std::string> carry_file(const Owner& owner, Carried& carried,
                                      const std::string& path);
/// As carry_file(), but a directory in another of the owner's projects is only named.
bool carry_unless_project(const Owner& owner, Carried& carried, const std::string& path);

/// Brings in the programs and scripts that these words of a command name, and names the other
/// files.
void carry_command(const Owner& owner, Carried& carried, const std::vector<std::string>& command);

/// Takes the certificates, and no key, from a file or directory, and returns their path inside.
std::optional<std::string> carry_certificates(const Owner& owner, Carried& carried,
                                              const std::string& setting, const std::string& path);
/// The PEM certificates among `text`.
std::string certificates_in(std::string_view text);

}  // namespace agentuser::owner::toolchains
