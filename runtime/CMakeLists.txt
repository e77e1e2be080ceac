# Headers that temper shares with the code it injects, included as "runtime/...".
add_library(temper_runtime INTERFACE)
temper_expose_headers(temper_runtime runtime INTERFACE)
