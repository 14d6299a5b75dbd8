agentuser_library(supervisor SOURCES supervisor.cpp LINK login_request)

agentuser_program(agentuser-supervisor SOURCES main.cpp LINK supervisor)
agentuser_start_quickly(agentuser-supervisor)
