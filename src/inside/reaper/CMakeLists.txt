agentuser_program(agentuser-reaper SOURCES main.cpp reaper.cpp LINK opener protocol socket_source)
agentuser_start_quickly(agentuser-reaper)
