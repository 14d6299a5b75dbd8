agentuser_unit_test(toolchains home toolchains planner)
