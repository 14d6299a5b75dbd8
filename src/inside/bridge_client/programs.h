// The programs that this one stands in for. Each takes the arguments after its name.
#pragma once

#include <string>
#include <vector>

namespace agentuser::inside::bridge_client {

using Arguments = std::vector<std::string>;

/// git's helper for a remote with `vcs = agentuser`: NAME URL.
void run_remote_helper(const Arguments& arguments);
/// A standalone transfer agent of git-lfs: URL.
void run_lfs_agent(const Arguments& arguments);

void run_xdg_open(const Arguments& arguments);
void run_xclip(const Arguments& arguments);

}  // namespace agentuser::inside::bridge_client
