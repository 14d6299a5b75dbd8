agentuser_unit_test(learn learn settings toolchains)
