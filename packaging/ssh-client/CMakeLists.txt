configure_file(ssh.conf.in ssh.conf @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/ssh.conf" DESTINATION "${AGENTUSER_DATADIR}/ssh")
install(PROGRAMS ssh-on-terminal DESTINATION "${AGENTUSER_LIBEXECDIR}")

# A symlink is not a conffile, so removing the package takes it away.
install(DIRECTORY DESTINATION /etc/ssh/ssh_config.d)
install(CODE "file(CREATE_LINK \"${AGENTUSER_DATADIR}/ssh/ssh.conf\"
                   \"\$ENV{DESTDIR}/etc/ssh/ssh_config.d/agentuser.conf\" SYMBOLIC)")
