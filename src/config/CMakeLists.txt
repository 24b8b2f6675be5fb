stoker_layer(config stoker_io)
