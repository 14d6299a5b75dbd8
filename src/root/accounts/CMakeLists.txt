agentuser_library(accounts SOURCES account.cpp disk.cpp pam_check.cpp private_ids.cpp ssh_key.cpp LINK base)
