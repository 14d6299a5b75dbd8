// The keeper's owner-side process: it watches the trees while the sandbox runs, keeps the covers in
// place, judges new control files and repairs access.
#pragma once

#include <cstdint>
#include <optional>

#include "base/fd.h"
#include "sharing/findings.h"
#include "sharing/ledger.h"
#include "sharing/trees.h"

namespace agentuser {

/// What root has opened for it.
struct KeeperStart {
  StoredFindings stored;
  /// See Authorship.
  std::uint64_t quiet_until = 0;
  Fd supervisor;
  /// The deputy and the ledger exist in `acl` only.
  Fd deputy;
  Fd fanotify;
  Fd witness;
  /// Readable once the sandbox has ended.
  Fd init;
  std::optional<LedgerWriter> ledger;
};

/// Returns when the sandbox has ended.
void keep(const Brief& brief, const Trees& trees, KeeperStart start);

}  // namespace agentuser
