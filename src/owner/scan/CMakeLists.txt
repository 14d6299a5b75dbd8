agentuser_library(scan
  SOURCES aside.cpp authorship.cpp config_cache.cpp cover_set.cpp git_guard.cpp git_judge.cpp
          private_data.cpp remote_marks.cpp repository_check.cpp tree_scanner.cpp
  LINK git keeper_state setting_rules)
