// Adds and repairs the ACL entries by which owner and agent share a tree. It runs as the owner, so
// by itself it can change only what the owner could.
#pragma once

#include <deque>
#include <future>

#include "lib/protocol/file_warnings.h"
#include "lib/tree/ledger_writer.h"
#include "lib/tree/trees.h"
#include "owner/scan/hard_link_counter.h"

namespace agentuser::owner::keeper {

class Granter {
 public:
  struct Context {
    const KeeperConfig& config;
    const tree::Trees& trees;
    const tree::LedgerWriter& ledger;
    FileWarnings& warnings;
    std::function<bool(const std::string& path)> is_hidden;
    /// Runs repair() with the file's own uid and gid, and tells whether it could.
    std::function<bool(const tree::Inode& file)> acl_helper;
    /// Is told of each file that belongs to the agent, parents first. Returns false if it needs no
    /// repair, because it is about to be handed back.
    std::function<bool(const std::string& path)> on_agents_file = [](const std::string&) {
      return true;
    };
  };

  explicit Granter(Context context);

  /// Throws if the disk is full. Other failures become warnings.
  void grant_all(tree::ProgressCounter& counter);
  /// Queues `path`, with what is below it if `recursive`.
  void grant(const std::string& path, bool recursive, tree::ProgressCounter& counter);
  /// Makes the queued changes. False if it met hard links that only grant_all() can judge.
  bool finish();

 private:
  struct Change {
    tree::Inode file;
    tree::Permissions from;
    tree::Permissions to;
    std::string path;
  };
  struct Batch {
    std::string ledger_lines;
    std::vector<Change> changes;
  };
  using Failures = std::vector<std::string>;

  Fd visit(const tree::OpenTree& tree, const tree::WalkEntry& entry, bool recursive);
  void share_file(tree::Inode file, const tree::WalkEntry& entry, bool hidden);
  [[nodiscard]] Failures write_batch(Batch batch) const;
  void start_batch();
  void await_batch();
  void flush();

  Context context_;
  tree::Parties parties_;
  std::size_t batch_size_;
  scan::HardLinkCounter links_{scan::HardLinkCounter::Care::kStrict};
  Batch batch_;
  /// This member is last, so that the threads are joined before anything that they use is
  /// destroyed.
  std::deque<std::future<Failures>> writing_;
};

}  // namespace agentuser::owner::keeper
