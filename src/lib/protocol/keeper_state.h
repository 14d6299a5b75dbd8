// What the last look at the trees found. It outlives the keeper, so that a start needs no walk.
#pragma once

#include "lib/protocol/cover.h"
#include "lib/protocol/file_warnings.h"
#include "lib/protocol/keeper.h"

namespace agentuser::inline protocol {

/// Facts about files that cannot be read off them later, such as who made them.
class KnownFacts {
 public:
  static constexpr std::size_t kMaxFacts = 20'000;

  void add(const std::string& fact);
  void remove(const std::string& fact) { facts_.erase(fact); }
  /// Also keeps the fact through the next sweep.
  bool recall(const std::string& fact);
  /// Drops what was neither added nor recalled since the last sweep.
  void sweep();

  [[nodiscard]] std::vector<std::string> facts() const;
  static KnownFacts of(const std::vector<std::string>& facts);
  /// Whether they hold the same facts.
  bool operator==(const KnownFacts& other) const;

 private:
  std::map<std::string, bool> facts_;
};

struct KeeperState {
  /// rules_digest() at the time. Empty if the trees have never been looked at.
  std::string rules;
  /// Parents first.
  std::vector<Cover> covers;
  KnownFacts memory;
  FileWarnings warnings;

  bool operator==(const KeeperState&) const = default;
};

/// Differs between configurations that could lead to different covers.
std::string rules_digest(const KeeperConfig& config);

Opaque format_keeper_state(const KeeperState& state);
/// Merges the two files. Throws if another version of agentuser wrote one.
KeeperState parse_keeper_state(const StoredKeeperState& stored);

}  // namespace agentuser::inline protocol
