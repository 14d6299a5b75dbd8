pkg_check_modules(libseccomp REQUIRED IMPORTED_TARGET libseccomp)

agentuser_program(agentuser-keeper
  SOURCES hand_back.cpp helpers.cpp jobs.cpp main.cpp open_trees.cpp processes.cpp
          replace_by_copy.cpp service.cpp
  LINK mount tree_files PkgConfig::libseccomp)
