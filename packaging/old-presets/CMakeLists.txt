# A daemon of release 0.1.0 runs on until dpkg configures the new package. It reads its key routes
# from "presets", and stops every agent if a file there has a key that it does not know. So these are
# that release's own routes, and never change.
install(DIRECTORY ./ DESTINATION "${AGENTUSER_DATADIR}/presets" FILES_MATCHING PATTERN "*.toml")
