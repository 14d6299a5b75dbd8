agentuser_library(net SOURCES address.cpp host_rule.cpp workstation.cpp LINK base_unprivileged)
