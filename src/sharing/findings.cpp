#include "sharing/findings.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "sharing/brief.h"

namespace agentuser {
namespace {

constexpr int kFindingsVersion = 1;
constexpr char kGrantedFindingsName[] = "granted.json";

Findings parse_findings(const std::string& text) {
  return parse_json(text, "the record of shared files", kFindingsLimit).get<Findings>();
}

}  // namespace

void Memory::add(const std::string& fact) {
  if (facts_.size() < kMaxFacts || facts_.contains(fact)) facts_[fact] = true;
}

bool Memory::recall(const std::string& fact) {
  const auto found = facts_.find(fact);
  if (found == facts_.end()) return false;
  found->second = true;
  return true;
}

void Memory::sweep() {
  std::erase_if(facts_, [](const auto& entry) { return !entry.second; });
  for (auto& entry : facts_) entry.second = false;
}

std::vector<std::string> Memory::facts() const {
  std::vector<std::string> facts;
  facts.reserve(facts_.size());
  for (const auto& entry : facts_) facts.push_back(entry.first);
  return facts;
}

Memory Memory::of(const std::vector<std::string>& facts) {
  Memory memory;
  for (const auto& fact : facts) memory.facts_[fact] = false;
  return memory;
}

bool Memory::operator==(const Memory& other) const {
  return std::ranges::equal(facts_, other.facts_, [](const auto& left, const auto& right) {
    return left.first == right.first;
  });
}

void to_json(Json& json, const Notes& notes) {
  json = Json::array();
  for (const auto& [concern, paths] : notes.paths()) {
    json.push_back({{"concern", static_cast<int>(concern)},
                    {"paths", encode_texts({paths.begin(), paths.end()})}});
  }
}

void from_json(const Json& json, Notes& notes) {
  for (const Json& entry : json) {
    const auto concern = static_cast<Concern>(entry.at("concern").get<int>());
    for (const auto& path : decode_texts(entry.at("paths"))) notes.add(concern, path);
  }
}

void to_json(Json& json, const Findings& findings) {
  Json covers = Json::array();
  for (const Cover& cover : findings.covers) {
    covers.push_back({{"path", percent_encode(cover.path)},
                      {"kind", static_cast<int>(cover.kind)},
                      {"contents", percent_encode(cover.contents)}});
  }
  json = {{"version", kFindingsVersion},
          {"rules", findings.rules},
          {"covers", std::move(covers)},
          {"memory", encode_texts(findings.memory.facts())},
          {"notes", findings.notes}};
}

void from_json(const Json& json, Findings& findings) {
  if (json.at("version") != kFindingsVersion) {
    throw Error("the record of shared files was written by another version of agentuser",
                "install that version");
  }
  json.at("rules").get_to(findings.rules);
  for (const Json& cover : json.at("covers")) {
    findings.covers.push_back({percent_decode(cover.at("path").get<std::string>()),
                               static_cast<CoverKind>(cover.at("kind").get<int>()),
                               percent_decode(cover.at("contents").get<std::string>())});
  }
  findings.memory = Memory::of(decode_texts(json.at("memory")));
  json.at("notes").get_to(findings.notes);
}

StoredFindings StoredFindings::read(const std::string& state_directory) {
  return {read_file_if_present(join_path(state_directory, kGrantedFindingsName), kFindingsLimit),
          read_file_if_present(join_path(state_directory, kKeptFindingsName), kFindingsLimit)};
}

Findings StoredFindings::parse() const {
  Findings findings = granted ? parse_findings(*granted) : Findings{};
  if (!kept) return findings;
  Findings latest = parse_findings(*kept);
  if (latest.rules == findings.rules) return latest;
  findings.memory = std::move(latest.memory);
  findings.notes.add_all(latest.notes.flags());
  return findings;
}

void store_findings(const std::string& state_directory, const Findings& findings) {
  replace_file(join_path(state_directory, kGrantedFindingsName), dump_json(findings), 0600);
  remove_file(join_path(state_directory, kKeptFindingsName));
}

}  // namespace agentuser
