pkg_check_modules(libacl REQUIRED IMPORTED_TARGET libacl)

agentuser_library(path_patterns SOURCES patterns.cpp LINK base)

# What the daemon calls.
agentuser_library(sharing SOURCES brief.cpp findings.cpp notes.cpp sharing.cpp LINK base_json)

# What agentuser-keeper does in a tree.
agentuser_library(sharing_work
  SOURCES acl.cpp authorship.cpp choose.cpp cover_set.cpp git_files.cpp git_guard.cpp git_judge.cpp
          granter.cpp hand_back.cpp inode.cpp inspector.cpp ledger.cpp places.cpp
          replace_by_copy.cpp trees.cpp walk.cpp
  LINK path_patterns sharing PkgConfig::libacl Threads::Threads)
