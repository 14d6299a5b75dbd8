agentuser_library(accounts SOURCES account.cpp disk.cpp ssh_key.cpp LINK base)
