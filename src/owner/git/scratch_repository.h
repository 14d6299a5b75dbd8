// An empty repository that only this process knows. git runs there on what an agent can write, so
// that it reads no configuration, index or hook of the agent's making.
#pragma once

#include "owner/git/git_files.h"

namespace agentuser::owner::git {

class ScratchRepository {
 public:
  explicit ScratchRepository(const std::string& object_format = "sha1");
  ScratchRepository(const ScratchRepository&) = delete;
  ScratchRepository& operator=(const ScratchRepository&) = delete;
  ~ScratchRepository();

  [[nodiscard]] std::string path_of(std::string_view name) const;
  void write(std::string_view name, std::string_view contents) const;
  /// Lets git read the objects of another repository, which it takes to be what their names say.
  void borrow_objects(const std::string& repository) const;
  /// Copies these objects, each under the id that its contents really have, and borrows no more.
  void keep_only(const std::string& ids) const;
  /// Returns git's output, or throws.
  std::string run(std::vector<std::string> arguments, std::string_view input = {}) const;

 private:
  std::string directory_ = "/tmp/agentuser-git-XXXXXX";
};

}  // namespace agentuser::owner::git
