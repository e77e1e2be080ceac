pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)
temper_layer(rewrite USES passes dwarf LIBRARIES PkgConfig::md)
