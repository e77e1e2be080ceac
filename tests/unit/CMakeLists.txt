find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Test bodies are not worth optimising, and the frameworks' templates are slow to.
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE GTest::gtest_main ${RAPIDCHECK_LIBRARY} ZLIB::ZLIB PkgConfig::zstd)
temper_link_all_layers(unit_tests)

add_test(NAME unit_tests COMMAND unit_tests)
set_tests_properties(unit_tests PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
