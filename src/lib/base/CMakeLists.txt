configure_file(locations.h.in locations.h @ONLY)

agentuser_library(base
  SOURCES agent_name.cpp cgroup.cpp credentials.cpp error.cpp fd.cpp files.cpp forking_server.cpp
          process.cpp symlinks.cpp system_paths.cpp text.cpp trusted_path.cpp unix_socket.cpp
  LINK fmt::fmt)

# Root has no use for these, so it does not link them.
agentuser_library(base_unprivileged SOURCES capture.cpp credential_text.cpp formatting.cpp LINK base)
