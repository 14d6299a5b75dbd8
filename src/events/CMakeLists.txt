pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET GLOBAL libsystemd)

agentuser_library(events SOURCES events.cpp LINK base PkgConfig::SYSTEMD)
agentuser_library(event_reader SOURCES reader.cpp LINK events)
