# A daemon of release 0.1.0 runs on until dpkg configures the new package. It reads its key routes
# from "presets", and stops every agent if a file there has a key that it does not know. So these are
# that release's own routes, and never change.
install(DIRECTORY ./ DESTINATION "${AGENTUSER_DATADIR}/presets" FILES_MATCHING PATTERN "*.toml")

# It also stops them if a file goes while it reads the directory, so each of its other presets
# stays as a file without keys.
foreach(name aider cargo conda copilot github go java maven mise
             npm opencode pip pyenv rustup uv)
  install(FILES empty DESTINATION "${AGENTUSER_DATADIR}/presets" RENAME ${name}.toml)
endforeach()
