stoker_layer(ring stoker_base)
