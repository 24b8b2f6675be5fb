stoker_layer(source stoker_io system::isal)
