agentuser_add_subdirectories(packaging)

install(DIRECTORY DESTINATION /etc/agentuser/policy.d)
install(DIRECTORY DESTINATION /etc/agentuser/presets)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs/" DESTINATION "${CMAKE_INSTALL_DOCDIR}")
