# libstoker_cuda.so, wherever a working nvcc is found. It needs nothing else of the project's.
option(STOKER_CUDA "Build the CUDA module if nvcc is found" ON)
if(NOT STOKER_CUDA)
    return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "No working nvcc: building without GPU support")
    return()
endif()

# Unless the user names some, every architecture that this nvcc knows, and PTX for later ones.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    set(architectures -arch=all-major --threads=0)
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
    message(STATUS "nvcc is older than 12: building without GPU support")
    return()
endif()

add_library(stoker_cuda MODULE module.cu decode.cu)
set_target_properties(stoker_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
                                             CUDA_RUNTIME_LIBRARY Static)
target_compile_options(stoker_cuda PRIVATE ${architectures} -fmad=false -Xcompiler=-Wall
                                           $<$<BOOL:${STOKER_WERROR}>:-Werror=all-warnings>)
target_link_options(stoker_cuda PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS stoker_cuda LIBRARY DESTINATION lib)
