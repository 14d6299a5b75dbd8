// The files for an agent's home. agentuser-toolchains packs them as the owner, root stores them
// unread, and agentuser-home writes them as the agent.
#pragma once

#include "lib/base/fields.h"
#include "lib/protocol/codec.h"

namespace agentuser::inline protocol {

/// Generated files live here, in the agent's home.
inline constexpr char kGeneratedDirectory[] = ".agentuser/";

/// How a file is brought up to date at each start.
enum class Renewal {
  /// It is written if it is missing, and is then the agent's.
  kOnce,
  /// A version of the agent's is moved aside.
  kReplace,
  /// The lines that the agent has added stay at the end.
  kLines,
  /// The contents are JSON. They are merged with the agent's changes, and written as TOML if the
  /// file's name says so.
  kSettings,
  /// The contents are a symlink's target.
  kLink,
  /// As kSettings, but the owner's file cannot be read, so what it last gave stays.
  kLastSettings,
};

inline bool is_merged(Renewal renewal) {
  return renewal == Renewal::kLines || renewal == Renewal::kSettings ||
         renewal == Renewal::kLastSettings;
}

struct HomeFile {
  /// Relative to the agent's home, with no "." or ".." component. Parents may be missing.
  std::string path;
  std::string contents;
  Renewal renewal = Renewal::kReplace;
  bool executable = false;

  bool operator==(const HomeFile&) const = default;
};

/// The first line of the packed files is a list of these, and the contents follow it in order. So a
/// start at which nothing has changed reads that line alone.
struct HomeEntry {
  std::string path;
  Renewal renewal = Renewal::kReplace;
  bool executable = false;
  std::size_t size = 0;
  std::size_t hash = 0;

  AGENTUSER_FIELDS(path, renewal, executable, size, hash)
};

inline Opaque pack_home_files(const std::vector<HomeFile>& files) {
  std::vector<HomeEntry> entries;
  entries.reserve(files.size());
  for (const HomeFile& file : files) {
    entries.push_back({file.path, file.renewal, file.executable, file.contents.size(),
                       std::hash<std::string>{}(file.contents)});
  }
  Opaque packed = pack(entries);
  for (const HomeFile& file : files) packed.bytes += file.contents;
  return packed;
}

}  // namespace agentuser::inline protocol
