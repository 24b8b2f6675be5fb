stoker_require(jpeg PACKAGE libjpeg-dev HEADER jpeglib.h LIBRARIES jpeg)
stoker_require(png PACKAGE libpng-dev HEADER png.h LIBRARIES png)
stoker_layer(codec stoker_base system::jpeg system::png)
