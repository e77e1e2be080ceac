temper_layer(record USES perf emulate elf)
