// What the last look at the trees found. It outlives the keeper, so that a start needs no walk.
#pragma once

#include "lib/protocol/cover.h"
#include "lib/protocol/file_warnings.h"
#include "lib/protocol/history.h"
#include "lib/protocol/keeper.h"

namespace agentuser::inline protocol {

/// Facts about files that cannot be read off them later, such as who made them.
class KnownFacts {
 public:
  static constexpr std::size_t kMaxFacts = 50'000;

  void add(const std::string& fact);
  void remove(const std::string& fact) { facts_.erase(fact); }
  /// Also keeps the fact through the next sweep.
  bool recall(const std::string& fact);
  [[nodiscard]] bool is_full() const { return facts_.size() >= kMaxFacts; }
  /// Drops what was neither added nor recalled since the last sweep.
  void sweep();

  [[nodiscard]] std::vector<std::string> facts() const;
  static KnownFacts of(const std::vector<std::string>& facts);
  /// Whether they hold the same facts.
  bool operator==(const KnownFacts& other) const;

 private:
  std::map<std::string, bool> facts_;
};

/// What the owner's commits hold for the read-only files of one checkout.
struct CheckoutHistory {
  /// The repository's common directory, and the name of its hash function.
  std::string repository;
  std::string object_format;
  /// The hook directories and included files in the checkout, from its top.
  std::vector<std::string> control_paths;
  /// Stands for the commits and the paths that were last read in full. Empty before the first time.
  std::string digest;
  /// The commits that a ref came to name without the owner's doing, oldest first.
  std::vector<std::string> agents_tips;
  /// Set while that list may lack one. What appears while no keeper runs is then nobody's.
  bool lost_track = false;
  /// The versions of each file, by its path in the checkout. An empty one stands for no file.
  std::map<std::string, std::vector<std::string>> versions;

  /// The files that lost their cover, or came back, through the agent's git.
  std::vector<std::string> switched;

  bool operator==(const CheckoutHistory&) const = default;
  AGENTUSER_FIELDS(repository, object_format, control_paths, digest, agents_tips, lost_track,
                   versions, switched)
};

struct KeeperState {
  /// rules_digest() at the time. Empty if the trees have never been looked at.
  std::string rules;
  /// Parents first.
  std::vector<Cover> covers;
  KnownFacts memory;
  FileWarnings warnings;
  /// By the checkout's path.
  std::map<std::string, CheckoutHistory> histories;
  /// Whether a walk of the trees takes longer than a login should wait.
  bool is_large = false;
  HistoryGaps history_gaps;

  bool operator==(const KeeperState&) const = default;
};

/// Differs between configurations that could lead to different covers.
std::string rules_digest(const KeeperConfig& config);

Opaque format_keeper_state(const KeeperState& state);
/// Merges the two files. Throws if another version of agentuser wrote one.
KeeperState parse_keeper_state(const StoredKeeperState& stored);

}  // namespace agentuser::inline protocol
