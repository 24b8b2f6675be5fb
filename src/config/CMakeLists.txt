stoker_layer(config stoker_base)
