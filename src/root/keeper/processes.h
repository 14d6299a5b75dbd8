// Starting the keeper's other processes.
#pragma once

#include "lib/tree/open_tree.h"

namespace agentuser::root::keeper {

/// Runs `body` in a child, which keeps stderr and the descriptors in `kept`.
void start_process(std::vector<int> kept, const std::function<void()>& body);

/// Executes `agentuser-keeper-owner TASK` as the owner, with the trees and the descriptors that
/// `start` names.
[[noreturn]] void continue_as_owner(const char* task, KeeperStart start,
                                    const std::vector<tree::OpenTree>& trees);

}  // namespace agentuser::root::keeper
