pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET GLOBAL libsystemd)

agentuser_library(journal SOURCES events.cpp LINK base PkgConfig::SYSTEMD)
