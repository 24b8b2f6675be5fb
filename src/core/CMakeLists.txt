# Only the header: oneDNN is loaded on first need.
stoker_require(dnnl PACKAGE libdnnl-dev HEADER oneapi/dnnl/dnnl.h)
stoker_layer(core stoker_kernel system::dnnl ${CMAKE_DL_LIBS})
add_subdirectory(cuda)
