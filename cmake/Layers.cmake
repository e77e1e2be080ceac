# Makes the current folder's headers visible as "NAME/..." to whatever links TARGET.
function(temper_expose_headers target name scope)
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  target_include_directories(${target} ${scope} ${view})
endfunction()

# temper_layer(NAME [OBJECT] [USES layer...] [LIBRARIES private-library...])
#
# Builds the current folder as the library temper_NAME. Its headers are visible as "NAME/..." only
# to layers that use it, so an include against the architecture's arrows does not compile.
function(temper_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "OBJECT" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(layer_OBJECT)
    add_library(temper_${name} OBJECT ${sources})
  else()
    add_library(temper_${name} STATIC ${sources})
  endif()

  temper_expose_headers(temper_${name} ${name} PUBLIC)

  list(TRANSFORM layer_USES PREPEND temper_)
  target_link_libraries(temper_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
  if(TEMPER_SANITIZE AND name STREQUAL support)
    target_precompile_headers(temper_support PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.h)
  elseif(TEMPER_SANITIZE)
    target_precompile_headers(temper_${name} REUSE_FROM temper_support)
  endif()
  set_property(GLOBAL APPEND PROPERTY TEMPER_LAYERS temper_${name})
endfunction()

# Links TARGET to every layer but cli, once all of them are declared.
function(temper_link_all_layers target)
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [[${PROJECT_SOURCE_DIR}]] CALL _temper_link_layers ${target})")
endfunction()

function(_temper_link_layers target)
  get_property(layers GLOBAL PROPERTY TEMPER_LAYERS)
  list(REMOVE_ITEM layers temper_cli)
  target_link_libraries(${target} PUBLIC ${layers})
endfunction()
