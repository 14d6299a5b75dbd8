install(DIRECTORY page/ DESTINATION "${CMAKE_INSTALL_FULL_DATADIR}/cockpit/agentuser")
