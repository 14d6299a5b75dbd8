agentuser_unit_test(learn learn surveyor)
