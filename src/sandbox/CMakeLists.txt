agentuser_library(sandbox_sockets SOURCES socket_source.cpp LINK base)
agentuser_library(sandbox SOURCES cover.cpp kernel_mounts.cpp LINK base)
