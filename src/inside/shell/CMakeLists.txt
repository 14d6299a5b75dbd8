agentuser_program(agentuser-shell SOURCES main.cpp LINK layer_entry)
agentuser_start_quickly(agentuser-shell)
install(FILES profile.sh DESTINATION "${AGENTUSER_DATADIR}")
