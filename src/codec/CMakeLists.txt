stoker_require(jpeg PACKAGE libjpeg-dev HEADER jpeglib.h LIBRARIES jpeg)
stoker_require(png PACKAGE libpng-dev HEADER png.h LIBRARIES png)
stoker_require(deflate PACKAGE libdeflate-dev HEADER libdeflate.h LIBRARIES deflate)
stoker_require(webp PACKAGE libwebp-dev HEADER webp/demux.h LIBRARIES webpdemux webp)
stoker_require(gif PACKAGE libgif-dev HEADER gif_lib.h LIBRARIES gif)
stoker_require(tiff PACKAGE libtiff-dev HEADER tiffio.h LIBRARIES tiff ON_NEED)
stoker_layer(codec stoker_base system::jpeg system::png system::deflate system::webp system::gif
             system::tiff)

stoker_optional_module(avif heif/avif_module.c PACKAGE libavif-dev HEADER avif/avif.h LIBRARY avif)
stoker_optional_module(heic heif/heic_module.c PACKAGE libheif-dev HEADER libheif/heif.h LIBRARY heif)
