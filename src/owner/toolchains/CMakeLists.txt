pkg_check_modules(ConfigParsers REQUIRED IMPORTED_TARGET expat yaml-0.1)

agentuser_library(owner_files SOURCES owner_files.cpp private_paths.cpp LINK base)

agentuser_library(toolchains
  SOURCES conda.cpp copies.cpp find_tools.cpp git_config.cpp maven.cpp package_indexes.cpp
          package_managers.cpp programs.cpp seeds.cpp view.cpp
  LINK owner_files presets PkgConfig::ConfigParsers)

agentuser_program(agentuser-toolchains SOURCES main.cpp LINK toolchains)
