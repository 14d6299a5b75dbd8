configure_file(locations.h.in locations.h @ONLY)

agentuser_library(base
  SOURCES agent_name.cpp credentials.cpp error.cpp fd.cpp files.cpp process.cpp text.cpp
          unix_socket.cpp
  LINK fmt::fmt)

agentuser_library(base_json SOURCES job.cpp json.cpp LINK base nlohmann_json::nlohmann_json)
