find_package(OpenSSL 3 REQUIRED)

agentuser_unit_test(network gateway_logic planner OpenSSL::SSL)
