// Adds and repairs the ACL entries by which owner and agent share a tree. It runs with the owner's
// file credentials, so by itself it can change only what the owner could.
#pragma once

#include <deque>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "sharing/ledger.h"
#include "sharing/link_census.h"
#include "sharing/notes.h"
#include "sharing/trees.h"

namespace agentuser {

class Granter {
 public:
  struct Context {
    const Brief& brief;
    const Trees& trees;
    const LedgerWriter& ledger;
    Notes& notes;
    std::function<bool(const std::string& path)> is_hidden;
    /// Runs repair() with the file's own uid and gid, and tells whether it could.
    std::function<bool(const Inode& file)> deputy;
  };

  explicit Granter(Context context);

  /// Throws if the disk is full. Other failures become notes.
  void grant_all(Pulse& pulse);
  /// Queues `path`, with what is below it if `recursive`.
  void grant(const std::string& path, bool recursive, Pulse& pulse);
  /// Makes the queued changes. False if it met hard links that only grant_all() can judge.
  bool finish();

 private:
  struct Change {
    Inode file;
    Permissions from;
    Permissions to;
    std::string path;
  };
  struct Batch {
    std::string ledger_lines;
    std::vector<Change> changes;
  };
  using Failures = std::vector<std::string>;

  Fd visit(const OpenTree& tree, const WalkEntry& entry, bool recursive);
  void share_file(Inode file, const WalkEntry& entry, bool hidden);
  [[nodiscard]] Failures write_batch(Batch batch) const;
  void start_batch();
  void await_batch();
  void flush();

  Context context_;
  Parties parties_;
  std::size_t batch_size_;
  LinkCensus links_{LinkCensus::Care::kStrict};
  Batch batch_;
  /// Last, so that the threads are joined before anything that they use goes.
  std::deque<std::future<Failures>> writing_;
};

}  // namespace agentuser
