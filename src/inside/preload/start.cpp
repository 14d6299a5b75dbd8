// What agentuser-files.so does as a program starts.
#include <alloca.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "inside/preload/keeper_client.h"
#include "inside/preload/next.h"
#include "lib/base/locations.h"

/// AddressSanitizer refuses to start unless it is the first library, or this says otherwise.
AGENTUSER_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }

/// agentuser-git.so defines this.
extern "C" __attribute__((weak, visibility("default"))) const bool agentuser_git_is_loaded;

namespace agentuser::inside::preload {
namespace {

/// These are run most often, and none of them changes a checkout or a rebase.
bool only_reads(std::string_view command) {
  constexpr std::array<std::string_view, 9> kCommands{"cat-file",     "config", "diff",
                                                      "for-each-ref", "log",    "ls-files",
                                                      "rev-parse",    "show",   "status"};
  return std::ranges::find(kCommands, command) != kCommands.end();
}

/// git gets a second library, which stands in for open() and close(). Loading that into every
/// program would get in the way of sanitizers and allocators, so git alone is started again with
/// it.
__attribute__((constructor)) void restart_git(int count, char** arguments, char** environment) {
  if (count < 2 || std::strcmp(program_invocation_short_name, "git") != 0 ||
      &agentuser_git_is_loaded != nullptr || only_reads(arguments[1])) {
    return;
  }
  constexpr std::string_view kVariable = "LD_PRELOAD=";
  std::size_t size = 0;
  while (environment[size] != nullptr) ++size;
  auto** changed = static_cast<char**>(alloca((size + 2) * sizeof(char*)));
  char** end = changed;
  const char* others = "";
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(kVariable)) {
      others = *entry + kVariable.size();
    } else {
      *end++ = *entry;
    }
  }
  PathBuffer preload{};
  PathBuffer program{};
  const int length = std::snprintf(preload.data(), preload.size(), "%s%s:%s", kVariable.data(),
                                   kGitLibrary, others);
  // If the library has been tried already, it cannot be loaded.
  if (length >= PATH_MAX || std::strstr(others, kGitLibrary) != nullptr ||
      ::readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) {
    return;
  }
  // A script called git runs the real one in the end, and the dynamic linker takes other arguments.
  if (!std::string_view(program.data()).ends_with("/git")) return;
  *end++ = preload.data();
  *end = nullptr;
  ::execve(program.data(), arguments, changed);
}

}  // namespace
}  // namespace agentuser::inside::preload
