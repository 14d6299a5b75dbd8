agentuser_library(opener SOURCES open_call.cpp opener.cpp LINK base Threads::Threads)
