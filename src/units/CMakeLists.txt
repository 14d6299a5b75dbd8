agentuser_library(unit_plan SOURCES agent_units.cpp cgroup.cpp LINK base)
agentuser_library(units SOURCES systemd.cpp LINK unit_plan bus_server)
