# find_package(temper) gives the program as temper::temper, and this function. See docs/install.md.
#
#   temper_optimize(TARGET target (COMMAND word... | PROFILES file...) [OUTPUT file]
#                   [OPTIONS word...] [DEPENDS file...] [WORKING_DIRECTORY folder])
include("${CMAKE_CURRENT_LIST_DIR}/temperTargets.cmake")

# Makes the paths in a list absolute, and puts `flag`, if any, before each.
function(_temper_absolute_paths result paths flag)
  set(words)
  foreach(path IN ITEMS ${paths})
    if(NOT path MATCHES "^\\$<")
      get_filename_component(path "${path}" ABSOLUTE)
    endif()
    list(APPEND words ${flag} "${path}")
  endforeach()
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

function(temper_optimize)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TARGET;OUTPUT;WORKING_DIRECTORY"
    "COMMAND;PROFILES;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "temper_optimize: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(TARGET "${arg_TARGET}")
    get_target_property(type ${arg_TARGET} TYPE)
  else()
    set(type none)
  endif()
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR
      "temper_optimize: TARGET must be an executable or a shared library, not '${arg_TARGET}'")
  endif()
  if((DEFINED arg_COMMAND AND DEFINED arg_PROFILES) OR
     NOT (DEFINED arg_COMMAND OR DEFINED arg_PROFILES))
    message(FATAL_ERROR "temper_optimize: give either COMMAND or PROFILES")
  endif()

  # Lists stay quoted up to their one use, or words with semicolons would fall apart.
  _temper_absolute_paths(inputs "${arg_DEPENDS};${arg_PROFILES}" "")
  set(trainer)
  if(DEFINED arg_PROFILES)
    _temper_absolute_paths(source "${arg_PROFILES}" -p)
  else()
    list(GET arg_COMMAND 0 program)
    if(TARGET "${program}")
      set(trainer ${program})
      string(REGEX REPLACE "^[^;]+" "$<TARGET_FILE:${program}>" arg_COMMAND "${arg_COMMAND}")
    endif()
    set(source "--;${arg_COMMAND}")
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  set(binary "$<TARGET_FILE:${arg_TARGET}>")
  set(settings WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
    COMMENT "Optimising ${arg_TARGET} with temper" VERBATIM)

  if(DEFINED arg_OUTPUT)
    get_filename_component(output "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    get_filename_component(folder "${output}" DIRECTORY)
    file(MAKE_DIRECTORY "${folder}")
    add_custom_command(OUTPUT "${output}"
      COMMAND temper::temper optimize "${binary}" -o "${output}" ${arg_OPTIONS} ${source}
      DEPENDS ${arg_TARGET} ${trainer} ${inputs} ${settings})
    add_custom_target(${arg_TARGET}_optimized ALL DEPENDS "${output}")
  else()
    add_custom_command(TARGET ${arg_TARGET} POST_BUILD
      COMMAND temper::temper optimize "${binary}" -o "${binary}" ${arg_OPTIONS} ${source}
      ${settings})
    set_property(TARGET ${arg_TARGET} APPEND PROPERTY LINK_DEPENDS ${inputs})
  endif()
endfunction()
