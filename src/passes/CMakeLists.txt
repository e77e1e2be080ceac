temper_layer(passes USES profile)
