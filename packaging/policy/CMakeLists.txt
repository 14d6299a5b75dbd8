install(FILES policy.toml 60-agentuser-helpdesk.rules DESTINATION "${AGENTUSER_DATADIR}/examples")
