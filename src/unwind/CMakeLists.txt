temper_layer(unwind USES elf)
