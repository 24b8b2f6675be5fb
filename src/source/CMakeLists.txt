stoker_require(zlib PACKAGE zlib1g-dev HEADER zlib.h LIBRARIES z)
stoker_layer(source stoker_io system::zlib)
