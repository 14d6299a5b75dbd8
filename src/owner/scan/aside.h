// Renames a file of the agent's, so that nothing of the owner's runs it, and reports that.
#pragma once

#include "owner/scan/scan_context.h"

namespace agentuser::owner::scan {

/// With a `replacement`, a file with those contents takes its place in the same instant.
void move_aside(ScanContext& context, const std::string& path,
                const std::optional<std::string>& replacement = std::nullopt);
/// As move_aside(), but the old file is not kept and only a failure is reported.
void replace_contents(ScanContext& context, const std::string& path, const std::string& contents);

}  // namespace agentuser::owner::scan
