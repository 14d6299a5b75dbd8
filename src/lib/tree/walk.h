// A walk that is relative to descriptors, of any depth, in linear time.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "lib/base/fd.h"

namespace agentuser::tree {

/// Directories below this depth are not shared or guarded, but they are handed back.
inline constexpr std::size_t kMaxSharedDepth = 256;

struct WalkEntry {
  int directory;
  const std::string& name;
  /// A DT_ value. It may be stale or DT_UNKNOWN.
  unsigned char type;
  /// For messages and patterns; nothing is opened by it.
  const std::string& path;
  /// Zero for the entry that the walk starts at.
  std::size_t depth;
};

/// Returns the entry, open for reading, to go into it, and otherwise nothing. The walk opens
/// nothing below the start by itself, so it can follow no symlink and enter no mount.
using WalkVisitor = std::function<Fd(const WalkEntry&)>;

/// Visits `name` in `directory`, then what is below it, parents first.
void walk(int directory, const std::string& name, std::string path, const WalkVisitor& visit);

struct ListedName {
  std::uint64_t inode = 0;
  unsigned char type = 0;
  std::string name;
};

/// Without "." and "..", in inode order, which is the order of the disk.
std::vector<ListedName> list_names(int directory);

/// Counts entries, and reports the count at an interval.
class ProgressCounter {
 public:
  using Listener = std::function<void(std::uint64_t count)>;

  explicit ProgressCounter(Listener listener = {},
                           std::chrono::milliseconds interval = std::chrono::milliseconds(50))
      : listener_(std::move(listener)), interval_(interval) {}
  void step();
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  Listener listener_;
  std::chrono::milliseconds interval_;
  std::uint64_t count_ = 0;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// For a job, which reports its progress to the daemon. `total` is 0 if it is not known.
ProgressCounter reporting_counter(const char* stage, std::uint64_t total);

/// A walk holds a descriptor for each level and a grant for each file in a batch.
void raise_descriptor_limit();

}  // namespace agentuser::tree
