// Marks the remotes that the agent wrote in a repository's own configuration. They stay there, and
// the file becomes the owner's, so without a mark the bridge would lend the owner's credentials for
// them to this agent or a later one.
#pragma once

#include <set>
#include <tuple>

#include "owner/git/git_files.h"
#include "owner/scan/authorship.h"

namespace agentuser::owner::scan {

struct ScanContext;

class RemoteMarks {
 public:
  /// A file, a key in it, and its URL. Being the owner's in one place vouches for no other.
  using Use = std::tuple<std::string, std::string, std::string>;

  /// `author` last wrote the file at `path`, which holds `config`. With `is_contested`, a later
  /// write of the agent's may be in the file already, with its event still to come.
  void notice(const std::string& path, const git::GitConfig& config, Author author,
              bool is_contested);
  /// Call it only while no process of the agent's runs, since one may be rewriting the file.
  void write(ScanContext& context);

 private:
  std::set<Use> owners_;
  /// These become the owner's at the next write(), unless they have become the agent's.
  std::set<Use> contested_;
  std::set<std::string> agents_urls_;
  /// The files that have one of `agents_urls_`.
  std::set<std::string> unmarked_;
};

}  // namespace agentuser::owner::scan
