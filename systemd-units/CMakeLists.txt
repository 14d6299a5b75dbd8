configure_file(agentuserd.service.in agentuserd.service @ONLY)
install(FILES agentuser.slice agentuserd.socket agentuserd.timer
              "${CMAKE_CURRENT_BINARY_DIR}/agentuserd.service"
        DESTINATION "${AGENTUSER_UNITDIR}")
