agentuser_unit_test(review review)
