agentuser_unit_test(cli cli supervisor)
