agentuser_program(agentuser-shell SOURCES main.cpp LINK base)
