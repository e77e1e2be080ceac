temper_layer(profile USES perf cfg LIBRARIES ZLIB::ZLIB)
