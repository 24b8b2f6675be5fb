stoker_require(uring PACKAGE liburing-dev HEADER liburing.h LIBRARIES uring)
stoker_require(curl PACKAGE libcurl4-openssl-dev HEADER curl/curl.h LIBRARIES curl ON_NEED)
stoker_require(expat PACKAGE libexpat1-dev HEADER expat.h LIBRARIES expat)
stoker_layer(io stoker_config system::uring system::curl system::expat)
