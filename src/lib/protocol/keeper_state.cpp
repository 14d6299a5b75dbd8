#include "lib/protocol/keeper_state.h"

namespace agentuser::inline protocol {
namespace {

constexpr int kStateVersion = 1;

struct StateFile {
  int version = kStateVersion;
  std::string rules;
  std::vector<Cover> covers;
  std::vector<std::string> memory;
  std::vector<WarningGroup> notes;

  std::optional<std::map<std::string, CheckoutHistory>> histories;
  std::optional<bool> large;
  std::optional<HistoryGaps> gaps;

  AGENTUSER_FIELDS(version, rules, covers, memory, notes, histories, large, gaps)
};

KeeperState parse_state_file(const Opaque& text) {
  const Json json = parse_json(text.bytes, "the record of shared files", kMaxKeeperStateBytes);
  if (!json.contains("version") || json["version"] != kStateVersion) {
    throw Error("the record of shared files was written by another version of agentuser",
                "install that version");
  }
  auto file = decode_json<StateFile>(json);
  KeeperState state{file.rules, std::move(file.covers), KnownFacts::of(file.memory)};
  state.warnings.add_all(file.notes);
  if (file.histories) state.histories = std::move(*file.histories);
  state.is_large = file.large.value_or(false);
  state.history_gaps = file.gaps.value_or(HistoryGaps());
  return state;
}

}  // namespace

void KnownFacts::add(const std::string& fact) {
  if (facts_.size() < kMaxFacts || facts_.contains(fact)) facts_[fact] = true;
}

bool KnownFacts::recall(const std::string& fact) {
  const auto found = facts_.find(fact);
  if (found == facts_.end()) return false;
  found->second = true;
  return true;
}

void KnownFacts::sweep() {
  std::erase_if(facts_, [](const auto& entry) { return !entry.second; });
  for (auto& entry : facts_) entry.second = false;
}

std::vector<std::string> KnownFacts::facts() const {
  std::vector<std::string> facts;
  facts.reserve(facts_.size());
  for (const auto& entry : facts_) facts.push_back(entry.first);
  return facts;
}

KnownFacts KnownFacts::of(const std::vector<std::string>& facts) {
  KnownFacts memory;
  for (const auto& fact : facts) memory.facts_[fact] = false;
  return memory;
}

bool KnownFacts::operator==(const KnownFacts& other) const {
  return std::ranges::equal(facts_, other.facts_, [](const auto& left, const auto& right) {
    return left.first == right.first;
  });
}

std::string rules_digest(const KeeperConfig& config) {
  const Json inputs = {encode_json(config.trees), config.mode, config.git, encode_json(config.hide),
                       encode_json(config.protect)};
  return std::to_string(std::hash<std::string>{}(dump_json(inputs)));
}

Opaque format_keeper_state(const KeeperState& state) {
  return pack(StateFile{kStateVersion, state.rules, state.covers, state.memory.facts(),
                        state.warnings.groups(), state.histories, state.is_large,
                        state.history_gaps});
}

KeeperState parse_keeper_state(const StoredKeeperState& stored) {
  KeeperState state = stored.granted ? parse_state_file(*stored.granted) : KeeperState{};
  if (!stored.kept) return state;
  KeeperState latest = parse_state_file(*stored.kept);
  if (latest.rules == state.rules) return latest;
  state.memory = std::move(latest.memory);
  state.histories = std::move(latest.histories);
  state.warnings.add_all(latest.warnings.flags().groups());
  return state;
}

}  // namespace agentuser::inline protocol
