agentuser_program(agentuser-bridge-start SOURCES main.cpp LINK agents mount)
