# An object library, so that the linker keeps every command's registration.
temper_layer(cli OBJECT LIBRARIES CLI11::CLI11 nlohmann_json::nlohmann_json)
temper_link_all_layers(temper_cli)
set_source_files_properties(main.cpp generate/manual_page.cpp PROPERTIES COMPILE_DEFINITIONS
  TEMPER_VERSION="${PROJECT_VERSION}")

add_executable(temper)
target_link_libraries(temper PRIVATE temper_cli)
if(NOT TEMPER_SANITIZE AND NOT TEMPER_FUZZ)
  # With glibc's allocator, a rewrite takes a tenth more time and a quarter more memory.
  target_link_libraries(temper PRIVATE mimalloc)
endif()
set_target_properties(temper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Under these names, temper takes the flags of the tool that it replaces: see stand_ins/table.cpp.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/temper)
foreach(name create_gcov create_llvm_prof dump_gcov llvm-bolt-heatmap llvm-profgen merge-fdata
    perf2bolt profile_merger)
  file(CREATE_LINK ../../temper ${PROJECT_BINARY_DIR}/libexec/temper/${name} SYMBOLIC)
endforeach()
