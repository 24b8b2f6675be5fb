stoker_layer(sampler stoker_source)
