agentuser_add_subdirectories(packaging)

install(DIRECTORY DESTINATION /etc/agentuser/policy.d)
install(DIRECTORY DESTINATION /etc/agentuser/presets)
