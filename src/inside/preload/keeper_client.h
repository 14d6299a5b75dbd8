// The agent's end of lib/protocol/file_request.h. It allocates nothing, since it runs inside other
// people's programs, and it has no privilege.
#pragma once

#include <climits>
#include <string_view>

#include "lib/protocol/file_request.h"

namespace agentuser::inside::preload {

using PathBuffer = std::array<char, PATH_MAX>;

/// Where the kernel says that the open file is. Empty on failure.
std::string_view path_of_descriptor(int file, PathBuffer& buffer);
/// Returns 0 or an errno value, which is EPERM if no keeper answers.
int ask_keeper(FileRequest request, std::string_view path, std::string_view contents = {});

}  // namespace agentuser::inside::preload
