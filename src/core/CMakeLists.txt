stoker_require(dnnl PACKAGE libdnnl-dev HEADER oneapi/dnnl/dnnl.h LIBRARIES dnnl ON_NEED)
stoker_layer(core stoker_kernel system::dnnl)
add_subdirectory(cuda)
