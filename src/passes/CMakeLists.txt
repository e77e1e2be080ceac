temper_layer(passes USES profile)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 raises this falsely when an absl::InlinedVector is moved.
  target_compile_options(temper_passes PRIVATE -Wno-maybe-uninitialized)
endif()
