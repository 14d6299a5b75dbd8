// The agent's own copies of git's configuration and hooks, and of the settings that its program
// saves. Each starts as the owner's and follows the owner's changes. The owner's programs never
// read one.
#pragma once

#include "owner/keeper/agent_requests.h"
#include "owner/scan/scan_context.h"

namespace agentuser::owner::keeper {

/// The agent's settings, with what the owner has changed since `base`.
Json merge_owners_json(const Json& base, const Json& owners, Json agents);

class PrivateCopies {
 public:
  /// The limits for one directory. Past them, or with a file over 1 MiB, the path stays read-only.
  static constexpr std::size_t kMaxEntries = 1000;
  static constexpr std::size_t kMaxBytes = 256U << 20U;

  /// `directory` holds the copies. The agent reaches only their contents, and never a name in it.
  PrivateCopies(Fd directory, const scan::ScanContext& context)
      : directory_(std::move(directory)), context_(context) {}

  /// Makes the copy, or brings it up to date. False if there can be none.
  bool refresh(const Cover& cover) const;
  /// Passes the agent's branch tracking on to the owner, if the copy is a configuration.
  void pass_on_tracking(const Cover& cover) const;
  /// The copies are the owner's files, so the agent needs help to change a mode or a time.
  [[nodiscard]] int change_attributes(const Cover& cover, const AgentRequest& request) const;

 private:
  /// Whether a copy would show the agent nothing that it cannot read already.
  [[nodiscard]] bool may_copy(const tree::Inode& file, const std::string& path) const;
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
  void write(const std::string& name, const std::string& contents) const;
  void refresh_file(const Cover& cover, const tree::Inode& file) const;
  void refresh_directory(const Cover& cover) const;
  void copy_entry(const tree::Inode& file, const std::string& name) const;

  Fd directory_;
  const scan::ScanContext& context_;
};

}  // namespace agentuser::owner::keeper
