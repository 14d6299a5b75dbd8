// What the dynamic loader needs to run a program or load a library.
#pragma once

#include <string>
#include <vector>

namespace agentuser::owner::toolchains {

struct ElfNeeds {
  std::string interpreter;
  /// From RUNPATH and RPATH, with $ORIGIN spelt out.
  std::vector<std::string> directories;
  std::vector<std::string> libraries;
};

/// `path` is the real path of a regular file. The result is empty unless it is a sound ELF file.
ElfNeeds read_elf_needs(const std::string& path);

}  // namespace agentuser::owner::toolchains
