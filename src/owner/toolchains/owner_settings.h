// Reads the settings files of the owner's programs, in each of their formats, as JSON.
#pragma once

#include "lib/protocol/json.h"
#include "owner/toolchains/owner_files.h"
#include "owner/toolchains/remedies.h"

namespace agentuser::owner::toolchains {

/// The first is also for a file whose name does not tell.
enum class Format { kJsonOrToml, kYaml, kVariables, kNpm, kYarn, kPip };

Format format_of(const std::string& path);

/// An object, which is empty for a missing file. Nothing if the file is there and is unreadable,
/// malformed or open to an agent.
std::optional<Json> try_settings(const OwnerFiles& files, const std::string& path, Format format);
/// Tells the owner why try_settings() gave nothing.
void name_unread(const OwnerFiles& files, const std::string& path, const Omissions& left_out);
/// As `try_settings`, but such a file is named and counts as empty.
Json read_settings(const OwnerFiles& files, const std::string& path, Format format,
                   const Omissions& left_out);

/// Writes what was read in one of the last four formats.
std::string format_assignments(const Json& settings, Format format);

/// The text under these keys, or "".
std::string text_at(const Json& table, const std::vector<std::string>& keys);

}  // namespace agentuser::owner::toolchains
