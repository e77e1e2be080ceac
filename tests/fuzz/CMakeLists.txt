# Without TEMPER_FUZZ the targets are only compiled, so that they keep up with the code.
add_library(fuzz_harness OBJECT harness.cpp elf_input.cpp)
target_link_libraries(fuzz_harness PUBLIC temper_rewrite temper_source ZLIB::ZLIB PkgConfig::zstd)

foreach(name profiles compiler_files dwarf rewrite)
  if(TEMPER_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer -fuse-ld=lld LINKER:--wrap=open)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
endforeach()
