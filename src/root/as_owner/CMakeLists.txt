agentuser_program(agentuser-as-owner SOURCES main.cpp LINK protocol)
