// Searches a path of the owner's for credentials before it is proposed. A hostile command can ask
// for any path, in the hope that the owner pastes the proposal unread.
#pragma once

#include "owner/toolchains/private_paths.h"

namespace agentuser::cli::learn {

/// These limit the search of one directory tree, and of all trees together.
inline constexpr std::size_t kMaxEntriesSearched = 20000;
inline constexpr std::size_t kMaxEntriesSearchedInAll = 200000;

struct SearchResult {
  /// This is the first file found that may hold credentials, or "" if none was found.
  std::string credential;
  bool is_complete = true;
  /// There is a git checkout below the top.
  bool holds_projects = false;
};

class CredentialSearcher {
 public:
  CredentialSearcher(const owner::toolchains::OwnerFiles& files,
                     const owner::toolchains::PrivatePlaces& places)
      : files_(files), places_(places) {}

  /// Returns whether this resolved path is, or lies in, a place that holds credentials or history.
  [[nodiscard]] bool is_private(const std::string& path) const;
  /// Searches a file, or a directory from the top down.
  const SearchResult& search(const std::string& path);

 private:
  [[nodiscard]] bool may_hold_credentials(const std::string& path) const;

  const owner::toolchains::OwnerFiles& files_;
  const owner::toolchains::PrivatePlaces& places_;
  std::map<std::string, SearchResult> results_;
  std::size_t searched_ = 0;
};

}  // namespace agentuser::cli::learn
