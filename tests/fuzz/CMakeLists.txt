# Each parser's target is a function. unit_corpus replays the corpus through them with any compiler;
# the program `fuzz` gives them to libFuzzer.
add_library(fuzz_targets STATIC file_targets.cpp keeper_targets.cpp message_targets.cpp network_targets.cpp
                                text_targets.cpp)
target_link_libraries(fuzz_targets PUBLIC bridge_logic daemon_requests doctor gateway_logic git home learn login_request
                                          pam_stack owners_keeper planner review settings sudo_request toolchains)
target_precompile_headers(fuzz_targets REUSE_FROM product_headers)
target_compile_definitions(fuzz_targets PRIVATE "AGENTUSER_PRESETS=\"${PROJECT_SOURCE_DIR}/packaging/presets\"")

add_executable(unit_corpus corpus_test.cpp)
target_link_libraries(unit_corpus PRIVATE fuzz_targets GTest::gtest_main)
target_compile_definitions(unit_corpus PRIVATE "AGENTUSER_CORPUS=\"${CMAKE_CURRENT_SOURCE_DIR}/corpus\"")
add_test(NAME unit_corpus COMMAND unit_corpus)

add_executable(fuzz EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
