agentuser_library(learn SOURCES credential_search.cpp learn.cpp paths.cpp trace.cpp
                  LINK net owner_files protocol)
