install(FILES org.agentuser.Manager1.xml DESTINATION "${CMAKE_INSTALL_DATADIR}/dbus-1/interfaces")
