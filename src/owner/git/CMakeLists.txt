agentuser_library(git
  SOURCES commit_contents.cpp config_merge.cpp git_files.cpp ignore_rules.cpp packed_refs.cpp
          repository_layout.cpp scratch_repository.cpp
  LINK path_patterns tree)
