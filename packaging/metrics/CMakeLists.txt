install(FILES agentuser-metrics.service agentuser-metrics.timer agentuser-alerts.yml
        DESTINATION "${AGENTUSER_DATADIR}/examples")
