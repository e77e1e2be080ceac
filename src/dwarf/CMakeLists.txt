pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
temper_layer(dwarf USES elf LIBRARIES PkgConfig::libdw PkgConfig::libdeflate PkgConfig::zstd)
