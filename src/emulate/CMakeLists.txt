temper_layer(emulate USES isa)
