# Headers that temper shares with the code it injects, included as "runtime/...".
add_library(temper_runtime INTERFACE)
temper_expose_headers(temper_runtime runtime INTERFACE)

# The injected code is for x86-64 whatever the host is, and takes none of the project's flags.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(TEMPER_X86_64_CXX ${CMAKE_CXX_COMPILER} CACHE FILEPATH "A C++ compiler for x86-64")
else()
  find_program(TEMPER_X86_64_CXX x86_64-linux-gnu-g++ REQUIRED DOC "A C++ compiler for x86-64")
endif()
set(sources entry.S counts_file.cpp process.cpp routines.cpp)
set(flags -std=c++20 -O2 -ffreestanding -fno-exceptions -fno-stack-protector -fcf-protection=none
  -fPIE -fvisibility=hidden -mgeneral-regs-only -U_FORTIFY_SOURCE -Wall -Wextra)
file(GLOB headers CONFIGURE_DEPENDS *.h)
set(TEMPER_RUNTIME_IMAGE ${CMAKE_CURRENT_BINARY_DIR}/runtime.bin CACHE INTERNAL "")
add_custom_command(OUTPUT ${TEMPER_RUNTIME_IMAGE}
  COMMAND ${TEMPER_X86_64_CXX} ${flags} -I.. ${sources} -o ${TEMPER_RUNTIME_IMAGE}
    -nostdlib -static -fuse-ld=bfd -Wl,-T,image.ld,--build-id=none
  DEPENDS ${sources} ${headers} image.ld
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(temper_runtime_image DEPENDS ${TEMPER_RUNTIME_IMAGE})

# Never built: it tells clang-tidy and editors how these files are compiled.
list(FILTER sources INCLUDE REGEX "cpp$")
add_library(temper_runtime_sources OBJECT EXCLUDE_FROM_ALL ${sources})
target_compile_options(temper_runtime_sources PRIVATE ${flags})
target_link_libraries(temper_runtime_sources PRIVATE temper_runtime)
