# The tests of the GPU half. This folder is also a project of its own, for a machine with nvcc but
# none of Stoker's libraries: see scripts/gpu-check.
cmake_minimum_required(VERSION 3.22)
get_filename_component(root ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    project(stoker_gpu VERSION 0 LANGUAGES C CXX)
    include(${root}/cmake/Compiler.cmake)
    include_directories(${root}/src)
    add_subdirectory(${root}/src/core/cuda cuda)
    enable_testing()
endif()
include_directories(${root}/tests)

set(base ${root}/src/base/error.c ${root}/src/base/url.c ${root}/src/base/memory.c ${root}/src/base/tensor.c
    ${root}/src/base/text_utf8.c ${root}/src/base/arena.c)
file(GLOB staging CONFIGURE_DEPENDS ${root}/src/client/device/*.c)
set(packing ${root}/src/core/decode/parcel.c ${root}/src/kernel/taps.c
            ${root}/src/codec/fastjpeg/code.c)
add_library(gpu_drill STATIC drill.c made_up_parcels.c ${packing} ${staging} ${base}
                             ${root}/src/base/random.c
                             ${root}/src/core/draw.c)
target_link_libraries(gpu_drill PUBLIC m ${CMAKE_DL_LIBS})

add_executable(test_gpu gpu_test.c)
add_executable(gpu_measure measure.c)
target_link_libraries(test_gpu PRIVATE gpu_drill)
target_link_libraries(gpu_measure PRIVATE gpu_drill)
add_test(NAME gpu COMMAND test_gpu)
set_tests_properties(gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)

# Kept out of lib/, where Stoker would find it. Like libstoker it is loaded by unsanitized programs.
add_library(stand_in MODULE stand_in.c double.c ${base})
set_target_properties(stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(stand_in PRIVATE -fno-sanitize=all)
target_link_options(stand_in PRIVATE -fno-sanitize=all)
target_link_libraries(stand_in PRIVATE m)

if(TARGET system::criterion AND NOT STOKER_SANITIZE MATCHES thread)
    add_executable(test_staging staging_test.c double.c)
    target_link_libraries(test_staging PRIVATE gpu_drill system::criterion)
    add_test(NAME staging COMMAND test_staging --timeout 120)
    set_tests_properties(staging PROPERTIES FAIL_REGULAR_EXPRESSION
                                            "Sanitizer|runtime error|Tested: 0")
endif()
