configure_file(sshd.conf.in sshd.conf @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sshd.conf" DESTINATION "${AGENTUSER_DATADIR}/ssh")

# A symlink is not a conffile, so removing the package leaves sshd as it was.
file(CREATE_LINK "${AGENTUSER_DATADIR}/ssh/sshd.conf" "${CMAKE_CURRENT_BINARY_DIR}/agentuser.conf"
     SYMBOLIC)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/agentuser.conf" DESTINATION /etc/ssh/sshd_config.d)
