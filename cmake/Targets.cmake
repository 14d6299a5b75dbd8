# Adds the named directories under PARENT, or all of them, that have a CMakeLists.txt.
function(agentuser_add_subdirectories parent)
  set(names ${ARGN})
  if(NOT names)
    set(names "*")
  endif()
  foreach(name IN LISTS names)
    file(GLOB lists CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${parent}/${name}/CMakeLists.txt")
    foreach(list IN LISTS lists)
      get_filename_component(directory "${list}" DIRECTORY)
      add_subdirectory("${directory}")
    endforeach()
  endforeach()
endfunction()

# Every target of the product gets the type check, and is held to its folder's layer.
function(agentuser_product_target target)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE folder)
  set_target_properties(${target} PROPERTIES AGENTUSER_FOLDER "${folder}")
  set_property(GLOBAL APPEND PROPERTY AGENTUSER_TARGETS ${target})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Werror
                         # Designated initialisers leave members at their defaults on purpose.
                         -Wno-missing-field-initializers
                         # With a precompiled header, GCC gives these falsely for std::string's own code.
                         "$<$<CXX_COMPILER_ID:GNU>:-Wno-error=array-bounds;-Wno-error=stringop-overread>"
                         # So that small programs do not carry the parts of a library they never call.
                         -ffunction-sections -fdata-sections)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/src" "${PROJECT_BINARY_DIR}/src")
endfunction()

# Reading the library headers takes as long as compiling our own code, so NAME holds them precompiled, for other
# targets to reuse. scripts/lint reads the source without them, and so finds a missing #include.
function(agentuser_precompiled_headers name)
  file(CONFIGURE OUTPUT "${name}.cpp" CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <filesystem> <functional> <future> <map> <optional>
                            <random> <set> <thread> <nlohmann/json.hpp> ${ARGN})
endfunction()

# agentuser_library(NAME SOURCES files... [LINK targets...])
function(agentuser_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  target_precompile_headers(${name} REUSE_FROM product_headers)
  agentuser_product_target(${name})
endfunction()

# agentuser_program(NAME SOURCES files... [LINK targets...] [DESTINATION directory])
function(agentuser_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESTINATION" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  target_link_options(${name} PRIVATE LINKER:--as-needed LINKER:--gc-sections)
  target_precompile_headers(${name} REUSE_FROM product_headers)
  agentuser_product_target(${name})
  if(NOT arg_DESTINATION)
    set(arg_DESTINATION "${AGENTUSER_LIBEXECDIR}")
  endif()
  install(TARGETS ${name} RUNTIME DESTINATION "${arg_DESTINATION}")
endfunction()

# Installs a directory of symlinks to a program that acts by the name it is called.
function(agentuser_program_names program directory)
  foreach(name IN LISTS ARGN)
    file(CREATE_LINK "../${program}" "${CMAKE_CURRENT_BINARY_DIR}/${name}" SYMBOLIC)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}" DESTINATION "${AGENTUSER_LIBEXECDIR}/${directory}")
  endforeach()
endfunction()

# For the agent's own small programs, which every login waits for. Loading the C++ library takes longer than all
# that they do. They must call nothing in libfmt, which would load it again.
function(agentuser_start_quickly target)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
endfunction()

# Builds unit_AREA from the sources in the current directory: agentuser_unit_test(AREA targets...)
function(agentuser_unit_test area)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
  add_executable(unit_${area} ${sources})
  target_link_libraries(unit_${area} PRIVATE ${ARGN} GTest::gmock_main)
  target_precompile_headers(unit_${area} REUSE_FROM test_headers)
  target_compile_definitions(unit_${area} PRIVATE "AGENTUSER_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
  add_test(NAME unit_${area} COMMAND unit_${area})
  set_tests_properties(unit_${area} PROPERTIES LABELS unit)
endfunction()
