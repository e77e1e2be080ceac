temper_layer(elf USES support LIBRARIES ZLIB::ZLIB PkgConfig::libdeflate)
