temper_layer(dwarf USES elf LIBRARIES PkgConfig::libdw PkgConfig::libdeflate PkgConfig::zstd)
