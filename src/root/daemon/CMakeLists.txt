agentuser_library(daemon_requests SOURCES access.cpp options.cpp LINK agents)

agentuser_program(agentuserd
  SOURCES agent_methods.cpp decision_methods.cpp dry_run.cpp housekeeping.cpp leftovers.cpp
          login_service.cpp main.cpp method_table.cpp observations.cpp sandbox_methods.cpp
          secret_methods.cpp space_guard.cpp
  LINK daemon_requests journal)
