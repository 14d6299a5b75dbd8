agentuser_library(git SOURCES git_files.cpp repository_layout.cpp LINK tree)
