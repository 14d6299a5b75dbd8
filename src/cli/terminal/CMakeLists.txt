agentuser_library(terminal SOURCES login_relay.cpp signals.cpp stream_copier.cpp terminal.cpp
                  LINK login_request)
