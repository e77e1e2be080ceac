temper_layer(elf USES support)
