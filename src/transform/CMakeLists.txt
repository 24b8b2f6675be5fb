stoker_layer(transform stoker_codec stoker_kernel stoker_base ${CMAKE_DL_LIBS})
