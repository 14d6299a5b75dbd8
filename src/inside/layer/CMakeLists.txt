agentuser_program(agentuser-layer SOURCES base_files.cpp directories.cpp main.cpp mounts.cpp LINK mount)
install(PROGRAMS scripts/record-packages scripts/reinstall-packages DESTINATION "${AGENTUSER_LIBEXECDIR}/layer-scripts")
