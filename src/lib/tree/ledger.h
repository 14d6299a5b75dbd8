// What each file had before the agent's entries were added. It is only ever appended to, and each
// line has a checksum, so a kill or a torn tail costs at most lines whose files are still
// unchanged.
#pragma once

#include <vector>

#include "lib/tree/inode.h"

namespace agentuser::tree {

/// FNV-1a. It guards against torn writes, not against forgery: only root can reach the file.
std::uint32_t ledger_checksum(std::string_view text);

/// As root. Opens the file for appending, and makes it if it is missing.
Fd open_ledger(const std::string& path);

class Ledger {
 public:
  /// A missing file is an empty ledger. Throws if a later version of agentuser wrote it.
  explicit Ledger(const std::string& path);

  /// The last record of the file, completed from its present state.
  [[nodiscard]] std::optional<Permissions> original(FileId file, Permissions now) const;

 private:
  using Lists = std::pair<Acl, std::optional<Acl>>;

  void read_line(const std::string& line);

  /// A tree has few distinct permissions, so records point into this.
  std::map<std::string, Lists> lists_;
  std::map<FileId, const Lists*> records_;
};

}  // namespace agentuser::tree
