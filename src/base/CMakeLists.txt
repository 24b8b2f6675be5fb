stoker_require(xxhash PACKAGE libxxhash-dev HEADER xxhash.h)
stoker_layer(base system::xxhash Threads::Threads m ${CMAKE_DL_LIBS})
