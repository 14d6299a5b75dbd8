agentuser_library(pam_stack SOURCES pam_stack.cpp LINK base)

agentuser_program(agentuser-keys SOURCES main.cpp LINK pam_stack)
