// A person whose project is a repository with one commit.
#pragma once

#include "sharing/sharing_lab.h"

namespace agentuser::lab {

class Repository : public EitherMode {
 protected:
  Repository() { owner("git init -q; echo one >file; git add .; git commit -qm first").check(); }

  /// Adds the submodule "lib", whose recorded commit is its second.
  void add_submodule() const {
    owner(R"(git init -q ~/lib; for n in 1 2; do git -C ~/lib commit -qm $n --allow-empty; done
             git -c protocol.file.allow=always submodule -q add ~/lib lib; git commit -qm lib)")
        .check();
  }
};

}  // namespace agentuser::lab
