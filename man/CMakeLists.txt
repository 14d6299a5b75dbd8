find_program(SCDOC scdoc REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.scd)
set(pages)
foreach(source IN LISTS sources)
  # NAME.SECTION.scd becomes manSECTION/NAME.SECTION.
  cmake_path(GET source STEM LAST_ONLY name)
  string(REGEX MATCH "[0-9]$" section "${name}")
  set(page "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_custom_command(OUTPUT "${page}" COMMAND "${SCDOC}" < "${source}" > "${page}"
                     DEPENDS "${source}")
  list(APPEND pages "${page}")
  install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man${section}")
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
