agentuser_program(agentuser-shell SOURCES main.cpp LINK base)
agentuser_start_quickly(agentuser-shell)
install(FILES profile.sh DESTINATION "${AGENTUSER_DATADIR}")
