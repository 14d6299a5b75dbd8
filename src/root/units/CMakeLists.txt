agentuser_library(units SOURCES agent_units.cpp services.cpp systemd.cpp LINK bus_server)
