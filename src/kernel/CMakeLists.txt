stoker_require(opencv PACKAGE libopencv-imgproc-dev HEADER opencv2/imgproc.hpp SUFFIX opencv4
               LIBRARIES opencv_imgproc opencv_core)
stoker_layer(kernel stoker_base system::opencv)

# The compiler vectorises loops with selects and rounding only where they needn't raise exceptions
# or set errno. Neither flag changes a result.
target_compile_options(stoker_kernel PRIVATE -fno-trapping-math -fno-math-errno)
