add_library(extra STATIC extra.c)
