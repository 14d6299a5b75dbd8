install(FILES agentuser.conf DESTINATION /usr/lib/sysusers.d)
