agentuser_library(scan SOURCES authorship.cpp cover_set.cpp git_guard.cpp git_judge.cpp tree_scanner.cpp
                  LINK git keeper_state path_patterns)
