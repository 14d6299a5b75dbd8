pkg_check_modules(SurveyParsers REQUIRED IMPORTED_TARGET expat yaml-0.1)

agentuser_library(surveyor
  SOURCES conda.cpp copies.cpp git_config.cpp maven.cpp owner_files.cpp package_managers.cpp
          programs.cpp registry.cpp seeds.cpp surveyor.cpp view.cpp
  LINK discovery PkgConfig::SurveyParsers)

agentuser_program(agentuser-survey SOURCES main.cpp LINK surveyor)
