pkg_check_modules(nftables REQUIRED IMPORTED_TARGET libnftables)

agentuser_program(agentuser-init
                  SOURCES layer_start.cpp listener_events.cpp main.cpp owner_paths.cpp root_builder.cpp sandbox_network.cpp
                  LINK mount PkgConfig::nftables)
