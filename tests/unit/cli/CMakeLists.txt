agentuser_unit_test(cli cli session_supervisor)
