stoker_layer(source stoker_config system::isal)
