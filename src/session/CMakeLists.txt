find_library(PAM_LIBRARY pam REQUIRED)

agentuser_library(session_protocol SOURCES protocol.cpp LINK base)
agentuser_library(session_supervisor SOURCES supervisor.cpp LINK session_protocol)
agentuser_program(agentuser-session SOURCES main.cpp LINK session_supervisor "${PAM_LIBRARY}")
