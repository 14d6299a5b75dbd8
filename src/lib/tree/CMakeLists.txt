pkg_check_modules(libacl REQUIRED IMPORTED_TARGET libacl)

# What root needs to open the trees and hand files back.
agentuser_library(tree_files SOURCES acl.cpp inode.cpp ledger.cpp open_tree.cpp walk.cpp
                  LINK protocol PkgConfig::libacl)

# Root links neither of these.
agentuser_library(tree SOURCES ledger_writer.cpp trees.cpp LINK base_unprivileged tree_files)
agentuser_library(path_patterns SOURCES patterns.cpp LINK protocol)
