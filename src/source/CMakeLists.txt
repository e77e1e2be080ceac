temper_layer(source USES profile dwarf LIBRARIES ZLIB::ZLIB)
