stoker_require(uring PACKAGE liburing-dev HEADER liburing.h LIBRARIES uring)
stoker_require(curl PACKAGE libcurl4-openssl-dev HEADER curl/curl.h LIBRARIES curl ON_NEED)
stoker_require(expat PACKAGE libexpat1-dev HEADER expat.h LIBRARIES expat)
stoker_require(isal PACKAGE libisal-dev HEADER isa-l.h LIBRARIES isal)
stoker_require(bzip2 PACKAGE libbz2-dev HEADER bzlib.h LIBRARIES bz2)
stoker_require(lzma PACKAGE liblzma-dev HEADER lzma.h LIBRARIES lzma)
stoker_require(zstd PACKAGE libzstd-dev HEADER zstd.h LIBRARIES zstd)
stoker_layer(io stoker_base system::uring system::curl system::expat system::isal
    system::bzip2 system::lzma system::zstd)
