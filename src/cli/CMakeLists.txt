find_package(CLI11 REQUIRED CONFIG)

agentuser_add_subdirectories(src/cli)

# The parser is a library of its own, since CLI11 takes long to compile.
agentuser_library(cli_parser
  SOURCES command_line.cpp command_options.cpp command_table.cpp operands.cpp suggestions.cpp
  LINK base)
target_link_libraries(cli_parser PRIVATE CLI11::CLI11)

agentuser_library(cli
  SOURCES caller.cpp caller_variables.cpp control_commands.cpp daemon_link.cpp doctor_command.cpp
          history_commands.cpp implied_name.cpp inspect_commands.cpp learn_command.cpp lifecycle_commands.cpp
          owner_defaults.cpp project_history.cpp reclaim_command.cpp review_commands.cpp run_command.cpp run_support.cpp
          secret_commands.cpp sign_in_commands.cpp ssh_config_command.cpp usage_commands.cpp watch_command.cpp
  LINK bus_client cli_parser doctor learn presets terminal views)

agentuser_program(agentuser SOURCES main.cpp LINK cli DESTINATION "${AGENTUSER_BINDIR}")
