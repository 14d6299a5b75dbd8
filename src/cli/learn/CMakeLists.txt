agentuser_library(learn SOURCES learn.cpp paths.cpp trace.cpp vetting.cpp LINK net owner_files protocol)
