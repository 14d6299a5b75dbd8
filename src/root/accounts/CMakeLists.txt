agentuser_library(accounts SOURCES account.cpp disk.cpp pam_check.cpp ssh_key.cpp LINK base)
