install(FILES org.agentuser.Manager1.conf DESTINATION /usr/share/dbus-1/system.d)
install(FILES org.agentuser.Manager1.service DESTINATION /usr/share/dbus-1/system-services)
