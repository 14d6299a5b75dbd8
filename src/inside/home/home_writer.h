#pragma once

#include <string>

namespace agentuser::inside::home {

/// Writes the files that are packed in `packed`, as lib/protocol/home_files.h describes, and takes
/// away those that an earlier call wrote and that are no longer among them. A file that cannot be
/// written is logged and passed over.
void write_home_files(const std::string& home, int packed);

}  // namespace agentuser::inside::home
