agentuser_unit_test(planner agents planner)
