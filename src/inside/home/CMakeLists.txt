agentuser_library(home SOURCES home_directory.cpp home_writer.cpp merge.cpp LINK tool_settings)

agentuser_program(agentuser-home SOURCES main.cpp LINK home)
