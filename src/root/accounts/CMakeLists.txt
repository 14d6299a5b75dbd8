agentuser_library(accounts SOURCES account.cpp ssh_key.cpp LINK base)
