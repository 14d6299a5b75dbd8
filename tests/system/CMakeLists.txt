# Each directory here but support/ is an area, and becomes the program system_AREA. These programs run only in
# the lab, so CTest does not know them. They link none of the product: they use what the package installed.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(lab_support STATIC ${support_sources})
target_include_directories(lab_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lab_support PUBLIC GTest::gmock nlohmann_json::nlohmann_json Threads::Threads)
target_precompile_headers(lab_support REUSE_FROM test_headers)

add_custom_target(system_tests)
file(GLOB all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(FILTER all_sources EXCLUDE REGEX "^support/")
foreach(source IN LISTS all_sources)
  cmake_path(GET source PARENT_PATH area)
  if(NOT TARGET system_${area})
    add_executable(system_${area})
    target_link_libraries(system_${area} PRIVATE lab_support GTest::gmock_main)
    target_precompile_headers(system_${area} REUSE_FROM test_headers)
    add_dependencies(system_tests system_${area})
  endif()
  target_sources(system_${area} PRIVATE ${source})
endforeach()

# These depend on the kernel, so they run in the virtual machine as well.
target_sources(system_machine PRIVATE network/idle_test.cpp)
target_sources(system_machine_root PRIVATE root/confinement_test.cpp root/installing_test.cpp)
