temper_layer(cfg USES elf isa)
