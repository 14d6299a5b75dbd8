// The commands. Each returns the exit status, or throws.
#pragma once

#include "cli/invocation.h"

namespace agentuser::cli {

class DaemonLink;

// lifecycle_commands.cpp
int create_command(const Invocation& invocation);
int fork_command(const Invocation& invocation);
int modify_command(const Invocation& invocation);
int destroy_command(const Invocation& invocation);
int reclaim_command(const Invocation& invocation);

// control_commands.cpp
int sync_command(const Invocation& invocation);
/// Runs `stop`, `freeze` or `thaw`.
int state_command(const Invocation& invocation);
/// Runs `allow` or `deny`.
int host_command(const Invocation& invocation);

// inspect_commands.cpp
int list_command(const Invocation& invocation);
int status_command(const Invocation& invocation);
int log_command(const Invocation& invocation);

// usage_commands.cpp
int usage_command(const Invocation& invocation);
int metrics_command(const Invocation& invocation);

// ssh_config_command.cpp
int ssh_config_command(const Invocation& invocation);

// doctor_command.cpp
int doctor_command(const Invocation& invocation);

// secret_commands.cpp
int secret_set_command(const Invocation& invocation);
int secret_list_command(const Invocation& invocation);
int secret_remove_command(const Invocation& invocation);

// sign_in_commands.cpp
int login_command(const Invocation& invocation);
int logout_command(const Invocation& invocation);

// review_commands.cpp
int diff_command(const Invocation& invocation);
int apply_command(const Invocation& invocation);
int discard_command(const Invocation& invocation);

// history_commands.cpp
int history_command(const Invocation& invocation);
/// Runs `diff` for an agent that works in the project itself, or for one that is gone.
int history_diff_command(const Invocation& invocation, DaemonLink& daemon);
/// Runs `undo` or `redo`.
int undo_command(const Invocation& invocation);
int checkpoint_command(const Invocation& invocation);

// watch_command.cpp
int watch_command(const Invocation& invocation);

// run_command.cpp
int run_command(const Invocation& invocation);

// learn_command.cpp
int learn_command(const Invocation& invocation);

}  // namespace agentuser::cli
