temper_layer(profile USES perf cfg runtime LIBRARIES ZLIB::ZLIB PkgConfig::zstd)
