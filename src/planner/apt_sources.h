// The workstation's apt sources, as an agent with root inside may have them.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace agentuser::planner {

struct AptSources {
  /// Without comments, and with no password or token in any URL.
  std::string text;
  /// A host rule for each web server.
  std::vector<std::string> hosts;
};

/// Takes either of apt's formats, or a list of mirrors.
AptSources clean_apt_sources(std::string_view text);

/// By path: the sources, cleaned, and the keys and pins that anyone may read.
std::map<std::string, std::string> read_apt_files();
std::vector<std::string> read_apt_hosts();

}  // namespace agentuser::planner
