agentuser_library(learn SOURCES learn.cpp paths.cpp trace.cpp vetting.cpp LINK network owner_files)
