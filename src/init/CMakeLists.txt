agentuser_program(agentuser-init
  SOURCES home_files.cpp main.cpp owner_paths.cpp reaper.cpp root_builder.cpp
  LINK network_sandbox sandbox sandbox_plan sandbox_sockets)
