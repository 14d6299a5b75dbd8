install(FILES 50-agentuser.conf DESTINATION /usr/lib/sysctl.d)
