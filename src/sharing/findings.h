// What the last look at the trees found. It outlives the keeper, so that a start needs no walk.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "sandbox/cover.h"
#include "sharing/notes.h"

namespace agentuser {

/// Facts about files that cannot be read off them later, such as who made them.
class Memory {
 public:
  static constexpr std::size_t kMaxFacts = 20'000;

  void add(const std::string& fact);
  void remove(const std::string& fact) { facts_.erase(fact); }
  /// Also keeps the fact through the next sweep.
  bool recall(const std::string& fact);
  /// Drops what was neither added nor recalled since the last sweep.
  void sweep();
  [[nodiscard]] std::vector<std::string> facts() const;

  static Memory of(const std::vector<std::string>& facts);
  /// Whether they hold the same facts.
  bool operator==(const Memory& other) const;

 private:
  std::map<std::string, bool> facts_;
};

struct Findings {
  /// Brief::rules() at the time. Empty if the trees have never been looked at.
  std::string rules;
  /// Parents first.
  std::vector<Cover> covers;
  Memory memory;
  Notes notes;

  bool operator==(const Findings&) const = default;
};

void to_json(Json& json, const Notes& notes);
void from_json(const Json& json, Notes& notes);
void to_json(Json& json, const Findings& findings);
void from_json(const Json& json, Findings& findings);

inline constexpr std::size_t kFindingsLimit = 48U << 20U;
/// A running keeper has a file of its own, since its rules may be older than the daemon's.
inline constexpr char kKeptFindingsName[] = "kept.json";

/// The two files' text, which root can hand on without parsing it.
struct StoredFindings {
  std::optional<std::string> granted;
  std::optional<std::string> kept;

  static StoredFindings read(const std::string& state_directory);
  [[nodiscard]] Findings parse() const;
};

/// For the daemon: supersedes what the keeper has stored so far.
void store_findings(const std::string& state_directory, const Findings& findings);

}  // namespace agentuser
