install(FILES org.agentuser.policy DESTINATION /usr/share/polkit-1/actions)
install(FILES 50-agentuser.rules DESTINATION /usr/share/polkit-1/rules.d)
