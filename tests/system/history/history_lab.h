// A project with a history, and ways to compare it with what it was.
#pragma once

#include "sharing/sharing_lab.h"

namespace agentuser::lab {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Every entry's type, contents and mode as it would be without sharing. An undo keeps git's
/// objects and need not keep the index's bytes, so git is asked about the repository instead.
inline constexpr auto kDescribeTree = R"sh(
  find . -name .git -prune -o -name node_modules -prune -o -type l -printf '%p -> %l\n' -o -printf '%p %y\n' | sort
  find . -name .git -prune -o -name node_modules -prune -o -type f -print0 | sort -z | xargs -0r sha256sum
  find . -name .git -prune -o -name node_modules -prune -o ! -type l -print0 | sort -z | xargs -0 getfacl |
    grep -E '^(# file|user::|other::)'
  export GIT_OPTIONAL_LOCKS=0
  if [ -e .git/HEAD ]; then cat .git/HEAD; git for-each-ref; git ls-files --stage; git fsck --no-dangling; fi
)sh";

/// A repository with two commits, an uncommitted edit, an untracked file and an ignored one.
inline constexpr auto kMakeRepository = R"sh(
  git init -q; mkdir src; seq 20 >src/main.c; printf 'node_modules/\n*.local\n' >.gitignore
  printf '#!/bin/sh\n' >build.sh; chmod 755 build.sh; ln -s src/main.c link
  git add .; git commit -qm First; echo more >README; git add README; git commit -qm Unpushed
  echo 'my edit' >>README; echo 'my notes' >notes.txt; echo port=1 >config.local
)sh";

class History : public EitherMode {
 protected:
  [[nodiscard]] std::string tree() const { return owner(kDescribeTree).text(); }
  Result command(const Arguments& arguments) const {
    return ada.agentuser(arguments, {.cwd = project});
  }
  [[nodiscard]] Json steps() const { return Json::parse(command({"history", "--json"}).text()); }
  [[nodiscard]] std::string store() const {
    return ada.sh("echo ~/.local/state/agentuser/history/*").text();
  }
  /// Whether any of the store's contents is `text`, which is found by its hash.
  [[nodiscard]] bool is_stored(const std::string& text) const {
    return ada.run({"python3", "-c", R"(import hashlib, sqlite3, sys
hash = hashlib.sha256(sys.argv[2].encode()).digest()
print(sqlite3.connect(sys.argv[1]).execute("select count(*) from contents where hash = ?", [hash]).fetchone()[0]))",
                    store() + "/history.db", text})
               .text() == "1";
  }
};

/// For what does not depend on the way of sharing.
class AclHistory : public History {};

}  // namespace agentuser::lab
