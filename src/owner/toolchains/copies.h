// Copies of the owner's files for the agent's home.
#pragma once

#include "lib/protocol/owner_tools.h"
#include "owner/toolchains/owner_files.h"

namespace agentuser::owner::toolchains {

/// These limits count all copies together, which are read again at each start and pass through the
/// daemon's memory.
inline constexpr std::size_t kMaxCopiedBytes = 8U << 20U;
inline constexpr std::size_t kMaxCopiedEntries = 2000;
inline constexpr int kMaxCopyDepth = 16;

class Copier {
 public:
  Copier(const OwnerFiles& files, OwnerTools& tools) : files_(files), tools_(tools) {}

  /// Copies a file or directory to `target` in the agent's home: all of it, or else nothing and a
  /// note. That is no error, since a file that has grown or gone must not keep an agent from
  /// starting.
  void copy(const std::string& source, const std::string& target);
  /// Copies to the same place in the agent's home. A source outside the owner's home goes to the
  /// top of the agent's.
  void copy(const std::string& source);

 private:
  struct Batch {
    std::vector<HomeFile> files;
    std::size_t bytes = 0;
    std::size_t entries = 0;
  };

  void gather(const std::string& source, const std::string& target, int depth, Batch& batch) const;

  const OwnerFiles& files_;
  OwnerTools& tools_;
  std::size_t bytes_ = 0;
  std::size_t entries_ = 0;
};

}  // namespace agentuser::owner::toolchains
