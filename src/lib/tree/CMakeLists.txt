pkg_check_modules(libacl REQUIRED IMPORTED_TARGET libacl)

agentuser_library(tree SOURCES acl.cpp inode.cpp ledger.cpp trees.cpp walk.cpp
                  LINK protocol PkgConfig::libacl)
# Root matches no pattern, so it does not link this.
agentuser_library(path_patterns SOURCES patterns.cpp LINK protocol)
