agentuser_library(git
  SOURCES commit_contents.cpp config_merge.cpp git_files.cpp repository_layout.cpp scratch_repository.cpp
  LINK tree)
