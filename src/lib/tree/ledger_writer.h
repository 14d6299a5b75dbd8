// Appending to the ledger of ledger.h, which the owner's program does through a descriptor from
// root.
#pragma once

#include "lib/tree/inode.h"

namespace agentuser::tree {

/// The inverse of parse_acl().
std::string format_acl(const Acl& acl);

class LedgerWriter {
 public:
  explicit LedgerWriter(Fd file) : file_(std::move(file)) {}

  static std::string line_for(FileId file, const Permissions& original);
  /// Returns once the lines are on disk: only then may their files change. Any thread may call it.
  void append(const std::string& lines) const;

 private:
  Fd file_;
};

}  // namespace agentuser::tree
