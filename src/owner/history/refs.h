// git keeps a ref in a file of its own or in a line of packed-refs, and `git gc` moves it from one
// to the other. So the history goes by a ref's value: a packed ref counts as the file that it
// would be, and packing is no change.
#pragma once

#include "owner/git/packed_refs.h"
#include "owner/history/plan.h"
#include "owner/history/touches.h"

namespace agentuser::owner::history {

/// Whether the version stands for a line of packed-refs.
inline bool is_packed(const Version& version) {
  return version.kind == Kind::kFile && version.stamp.inode == 0;
}

class Refs {
 public:
  Refs(Store& store, const tree::Trees& trees) : store_(store), trees_(trees) {}

  /// Turns changes of these files into changes of values. The store has seen them all already.
  /// What is malformed or past the limits stays a change of files.
  void restate(std::vector<Observation>& observations);

  /// Like observe_path(), but finds a packed ref too.
  Version observe(const std::string& path);
  /// Adds the directories that git removed when it packed the refs that the plan writes.
  void plan_directories(Plan& plan);
  /// Takes the refs that the plan removes out of packed-refs, where they would show again.
  void plan_unpacking(Plan& plan);
  /// Whether plan_unpacking() is all that the plan does at `path`. Redoing the refs reverses that.
  bool only_unpacks(const Plan& plan, const std::string& path);

 private:
  struct Name {
    std::string packed_path;
    std::string ref;
  };
  /// One repository's observations. The loose refs' are by name.
  struct Observed {
    Observation* packed = nullptr;
    std::map<std::string, Observation*> loose;
  };

  [[nodiscard]] std::optional<Name> name_at(const std::string& path) const;
  /// Whether git would look in this file for the refs beside it.
  [[nodiscard]] bool is_packed_refs_file(const std::string& path) const;
  const git::PackedRefs* parse(const Version& packed);
  const Version& observe_packed(const std::string& path);
  Version value_of(const std::string& path, const std::string& ref, const Version& loose,
                   const Version& packed);
  std::optional<std::vector<Observation>> values_changed(const std::string& packed_path,
                                                         const Observed& observed);

  Store& store_;
  const tree::Trees& trees_;
  /// By the id of the contents.
  std::map<std::int64_t, std::optional<git::PackedRefs>> parsed_;
  std::map<std::string, Version> observed_;
  /// The agent chooses how many repositories there are, and how many refs each has.
  std::int64_t bytes_left_ = 32 << 20;
  std::size_t values_left_ = 2000;
};

}  // namespace agentuser::owner::history
