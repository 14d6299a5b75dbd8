agentuser_library(layer_entry SOURCES layer_entry.cpp LINK base)
agentuser_library(sudo_request SOURCES request.cpp LINK base)

agentuser_program(agentuser-sudo SOURCES main.cpp LINK layer_entry sudo_request)
agentuser_start_quickly(agentuser-sudo)
agentuser_program_names(agentuser-sudo root-programs sudo)
install(PROGRAMS systemctl DESTINATION "${AGENTUSER_LIBEXECDIR}/root-programs")
