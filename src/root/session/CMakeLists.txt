find_library(PAM_LIBRARY pam REQUIRED)

agentuser_program(agentuser-session SOURCES main.cpp LINK error_reply "${PAM_LIBRARY}")
