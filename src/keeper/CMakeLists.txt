pkg_check_modules(libseccomp REQUIRED IMPORTED_TARGET libseccomp)

agentuser_program(agentuser-keeper
  SOURCES helpers.cpp jobs.cpp keeper.cpp main.cpp supervisor.cpp watcher.cpp
  LINK sharing_work sandbox PkgConfig::libseccomp)
