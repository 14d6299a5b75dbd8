agentuser_library(git SOURCES git_files.cpp LINK tree)
