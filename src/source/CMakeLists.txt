pkg_check_modules(libmd REQUIRED IMPORTED_TARGET libmd)
temper_layer(source USES profile dwarf LIBRARIES ZLIB::ZLIB PkgConfig::libmd)
