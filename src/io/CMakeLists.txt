stoker_require(uring PACKAGE liburing-dev HEADER liburing.h LIBRARIES uring)
stoker_layer(io stoker_config system::uring)
