temper_layer(isa USES support LIBRARIES Zydis::Zydis PkgConfig::capstone)
