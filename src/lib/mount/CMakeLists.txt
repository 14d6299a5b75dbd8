agentuser_library(mount SOURCES cover.cpp id_mapping.cpp kernel_mounts.cpp LINK protocol)
