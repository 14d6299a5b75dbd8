install(DIRECTORY ./ DESTINATION "${AGENTUSER_DATADIR}/built-in-presets" FILES_MATCHING PATTERN "*.toml")

# A daemon of release 0.1.0 can outlive the upgrade. It reads its key routes from "presets", and
# refuses a file with a key that it does not know.
foreach(preset claude codex gemini)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset}.toml)
  file(READ ${preset}.toml text)
  string(REGEX MATCH "\\[key\\]\n([^\n]+\n)+" route "${text}")
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/${preset}.toml" "${route}")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${preset}.toml" DESTINATION "${AGENTUSER_DATADIR}/presets")
endforeach()
