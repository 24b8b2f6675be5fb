# The toolchain of the portable wheel: only what scripts/portable-wheel has put into build/portable.
cmake_path(SET portable NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/portable)

set(CMAKE_C_COMPILER ${portable}/compiler/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${portable}/compiler/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})

set(CMAKE_FIND_ROOT_PATH ${portable}/opencv ${portable}/libraries)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# The systems that it is for have an older libstdc++ than this compiler's.
foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT
        "-static-libstdc++ -Wl,--exclude-libs,libstdc++.a -Wl,-rpath-link,${portable}/libraries/lib")
endforeach()

# A static OpenCV doesn't bring its own dependency.
set(CMAKE_CXX_STANDARD_LIBRARIES ${portable}/libraries/lib/libz.so)
