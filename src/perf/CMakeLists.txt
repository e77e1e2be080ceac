temper_layer(perf USES support LIBRARIES PkgConfig::zstd)
