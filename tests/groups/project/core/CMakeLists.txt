add_library(core STATIC step.c mix.c tally.c tuned.c rare.c)
set_source_files_properties(tuned.c PROPERTIES COMPILE_DEFINITIONS FACTOR=5)
