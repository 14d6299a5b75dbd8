cmake_minimum_required(VERSION 3.25)
project(agentuser VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of the time goes into library headers, so each target reads them once.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target as one translation unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

option(BUILD_TESTING "Build the tests" ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

include(cmake/Layers.cmake)
include(cmake/Locations.cmake)
include(cmake/Targets.cmake)

agentuser_precompiled_headers(product_headers)
agentuser_add_subdirectories(src lib/* root/* planner owner/* inside/* gateway authorized_keys cli)
agentuser_add_subdirectories(. pam systemd-units polkit packaging man cockpit)

agentuser_check_links()
add_custom_target(check_includes ALL "${CMAKE_COMMAND}" -P "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake")

if(BUILD_TESTING)
  enable_testing()
  find_package(GTest REQUIRED)
  agentuser_precompiled_headers(test_headers <gmock/gmock.h>)
  target_link_libraries(test_headers PRIVATE GTest::gmock)
  agentuser_add_subdirectories(tests)
endif()
