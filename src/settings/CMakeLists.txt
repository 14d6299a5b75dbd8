pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)

set(json_sources ceiling.cpp document.cpp network_values.cpp quantities.cpp resolve.cpp schema.cpp
                 settings_json.cpp table_reader.cpp trusted_path.cpp values.cpp)
set(toml_sources policy_files.cpp settings_text.cpp toml_file.cpp)

agentuser_library(settings SOURCES ${json_sources} ${toml_sources} LINK base_json network)
target_link_libraries(settings PRIVATE PkgConfig::tomlplusplus)

# Two objects, so that a program that reads no TOML does not load toml++.
set_target_properties(settings PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${json_sources} PROPERTIES UNITY_GROUP json)
set_source_files_properties(${toml_sources} PROPERTIES UNITY_GROUP toml)
