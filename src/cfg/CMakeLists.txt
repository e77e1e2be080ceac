temper_layer(cfg USES unwind isa)
