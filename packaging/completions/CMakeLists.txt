install(FILES agentuser.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
        RENAME agentuser)
install(FILES agentuser.zsh DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions"
        RENAME _agentuser)
install(FILES agentuser.fish DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
