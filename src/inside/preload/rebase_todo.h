// The owner's `git rebase --continue` would run the `exec` lines of the agent's rebase, so the
// guard moves a todo file that has any. The agent's git therefore keeps them as comments, which
// only it reads back.
#pragma once

#include <string>
#include <string_view>

namespace agentuser::inside::preload {

bool is_rebase_todo(std::string_view path);
std::string with_commands_as_comments(std::string_view todo);
std::string with_commands_restored(std::string_view todo);

}  // namespace agentuser::inside::preload
