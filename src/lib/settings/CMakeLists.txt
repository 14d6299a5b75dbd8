pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)

agentuser_library(settings
  SOURCES ceiling.cpp document.cpp network_values.cpp policy_files.cpp quantities.cpp resolve.cpp
          schema.cpp settings_json.cpp settings_text.cpp table_reader.cpp toml_file.cpp values.cpp
  LINK net protocol)
agentuser_library(tool_settings SOURCES tool_settings.cpp LINK settings)
target_link_libraries(settings PRIVATE PkgConfig::tomlplusplus)
