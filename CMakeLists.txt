cmake_minimum_required(VERSION 3.25)
project(temper VERSION 0.1.0 LANGUAGES CXX)

option(TEMPER_TESTS "Build the unit tests" OFF)
option(TEMPER_WERROR "Treat warnings as errors" OFF)
option(TEMPER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 raises these falsely inside libstdc++'s strings and vectors.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds)
endif()
add_link_options(LINKER:--as-needed)
if(TEMPER_WERROR)
  add_compile_options(-Werror)
endif()
if(TEMPER_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(runtime)
# Each folder's CMakeLists.txt names the layers it may use.
file(GLOB layer_files CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(layer_file IN LISTS layer_files)
  cmake_path(GET layer_file PARENT_PATH layer_folder)
  add_subdirectory(${layer_folder})
endforeach()

include(cmake/Install.cmake)

if(TEMPER_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
