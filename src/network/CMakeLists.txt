pkg_check_modules(nftables REQUIRED IMPORTED_TARGET libnftables)

# Pure: addresses and rules.
agentuser_library(network SOURCES address.cpp host_rule.cpp LINK base)

# What the daemon and the gateway share.
agentuser_library(network_host
  SOURCES address_filter.cpp gateway_config.cpp gateway_unit.cpp watchers.cpp workstation.cpp
  LINK network base_json)

# Apart, so that only the sandbox's init loads libnftables.
agentuser_library(network_sandbox SOURCES sandbox_network.cpp LINK network PkgConfig::nftables)
