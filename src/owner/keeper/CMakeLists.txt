agentuser_library(owners_keeper
  SOURCES choose.cpp granter.cpp keeper.cpp places.cpp tree_jobs.cpp watcher.cpp
  LINK scan Threads::Threads)

agentuser_program(agentuser-keeper-owner SOURCES main.cpp LINK owners_keeper)
