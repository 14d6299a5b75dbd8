pkg_check_modules(ToolParsers REQUIRED IMPORTED_TARGET expat libelf yaml-0.1)

agentuser_library(owner_files SOURCES owner_files.cpp private_paths.cpp LINK base)

agentuser_library(toolchains
  SOURCES conda.cpp elf_needs.cpp find_tools.cpp git_config.cpp home_bundle.cpp instructions.cpp
          lent_remotes.cpp maven.cpp named_files.cpp npm.cpp owner_settings.cpp package_indexes.cpp
          package_managers.cpp programs.cpp providers.cpp seeds.cpp settings_filter.cpp
          shell_variables.cpp sign_in_script.cpp ssh_hosts.cpp view.cpp
  LINK owner_files presets tool_settings PkgConfig::ToolParsers)

agentuser_program(agentuser-toolchains SOURCES main.cpp LINK toolchains)
