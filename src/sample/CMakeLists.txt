stoker_layer(sample stoker_source stoker_codec)
