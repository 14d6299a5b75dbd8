agentuser_library(terminal SOURCES login_relay.cpp pump.cpp signals.cpp terminal.cpp LINK login_request)
