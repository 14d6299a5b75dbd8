find_package(CLI11 REQUIRED CONFIG)

# By itself, since CLI11 takes long to compile.
agentuser_library(cli_parser SOURCES command_line.cpp slips.cpp LINK base)
target_link_libraries(cli_parser PRIVATE CLI11::CLI11)

agentuser_library(cli_relay SOURCES pump.cpp relay.cpp signals.cpp terminal.cpp
                  LINK session_protocol)

agentuser_library(cli
  SOURCES answers.cpp caller.cpp change_views.cpp daemon_link.cpp format.cpp inspect_commands.cpp
          lifecycle_commands.cpp review_commands.cpp run_command.cpp secret_commands.cpp views.cpp
          watch_command.cpp watch_view.cpp
  LINK bus_client cli_parser cli_relay doctor learn review settings)

agentuser_program(agentuser SOURCES main.cpp LINK cli DESTINATION "${AGENTUSER_BINDIR}")
