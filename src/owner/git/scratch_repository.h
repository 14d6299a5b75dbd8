// An empty repository that only this process knows. git runs there on what an agent can write, so
// that it reads no configuration, index or hook of the agent's making.
#pragma once

#include "owner/git/git_files.h"

namespace agentuser::owner::git {

class ScratchRepository {
 public:
  /// With `borrowed`, it has the objects of that repository.
  explicit ScratchRepository(const std::string& object_format, const std::string& borrowed = {});
  ScratchRepository(const ScratchRepository&) = delete;
  ScratchRepository& operator=(const ScratchRepository&) = delete;
  ~ScratchRepository();

  [[nodiscard]] std::string path_of(std::string_view name) const;
  /// Returns git's output, or throws.
  std::string run(std::vector<std::string> arguments, std::string_view input = {}) const;

 private:
  std::string directory_ = "/tmp/agentuser-git-XXXXXX";
};

}  // namespace agentuser::owner::git
