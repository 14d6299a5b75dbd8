// A root process that works with the owner's file credentials, and sets them aside for single calls
// on a descriptor that it has checked.
#pragma once

#include <functional>

#include "lib/base/credentials.h"
#include "lib/tree/inode.h"

namespace agentuser::root::keeper {

inline Identity identity_of_owner(const tree::Inode& file) {
  return {.name = std::to_string(file.uid()), .uid = file.uid(), .gid = file.gid()};
}

class OwnerCredentials {
 public:
  OwnerCredentials(const Identity& owner, FileCredentials::Reach reach)
      : owner_(owner), reach_(reach) {
    resume();
  }

  void as_root(const std::function<void()>& action) {
    credentials_.reset();
    try {
      action();
    } catch (...) {
      resume();
      throw;
    }
    resume();
  }

  /// With the file's own uid and gid, which a file server honours where it does not honour root.
  void as_owner_of(const tree::Inode& file, const std::function<void()>& action) {
    if (file.uid() == owner_.uid && (file.mode() & S_ISGID) == 0) return action();
    as_root([&] {
      const FileCredentials its_owner(identity_of_owner(file));
      action();
    });
  }

 private:
  void resume() { credentials_.emplace(owner_, reach_); }

  const Identity& owner_;
  FileCredentials::Reach reach_;
  std::optional<FileCredentials> credentials_;
};

}  // namespace agentuser::root::keeper
