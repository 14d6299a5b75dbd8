agentuser_program(agentuserd
  SOURCES access.cpp agent_methods.cpp decision_methods.cpp housekeeping.cpp leftovers.cpp
          login_service.cpp main.cpp method_table.cpp options.cpp reports.cpp sandbox_methods.cpp
  LINK agents event_reader path_patterns)
