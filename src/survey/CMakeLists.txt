pkg_check_modules(SurveyParsers REQUIRED IMPORTED_TARGET expat yaml-0.1)

agentuser_library(owner_files SOURCES owner_files.cpp private_paths.cpp LINK base)

agentuser_library(surveyor
  SOURCES conda.cpp copies.cpp git_config.cpp maven.cpp package_managers.cpp
          programs.cpp registry.cpp seeds.cpp surveyor.cpp view.cpp
  LINK discovery owner_files PkgConfig::SurveyParsers)

agentuser_program(agentuser-survey SOURCES main.cpp LINK surveyor)
