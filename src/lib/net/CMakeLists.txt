agentuser_library(net SOURCES address.cpp host_rule.cpp remote_url.cpp workstation.cpp
                  LINK base_unprivileged)
