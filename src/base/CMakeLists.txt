stoker_require(xxhash PACKAGE libxxhash-dev HEADER xxhash.h)
stoker_require(utf8proc PACKAGE libutf8proc-dev HEADER utf8proc.h LIBRARIES utf8proc)
stoker_require(json_c PACKAGE libjson-c-dev HEADER json-c/json_object.h LIBRARIES json-c)
stoker_layer(base system::xxhash system::json_c system::utf8proc Threads::Threads m ${CMAKE_DL_LIBS})
