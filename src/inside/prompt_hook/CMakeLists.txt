agentuser_program(agentuser-prompt-hook SOURCES main.cpp LINK protocol)
