cmake_minimum_required(VERSION 3.22)
project(stoker VERSION 0.1.0 DESCRIPTION "A fast data loader for vision models" LANGUAGES C CXX)

option(STOKER_TESTS "Build the C tests (needs Criterion)" OFF)
option(STOKER_WERROR "Treat warnings as errors" OFF)
set(STOKER_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

foreach(layer IN LISTS STOKER_LAYERS)
    add_subdirectory(src/${layer})
endforeach()

# The build tree is laid out like an installed one, so the executable finds its presets in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/stoker)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/etc/presets ${PROJECT_BINARY_DIR}/share/stoker/presets SYMBOLIC)
install(DIRECTORY etc/presets DESTINATION share/stoker)
foreach(section 1 3 7)
    file(GLOB pages man/*.${section})
    install(FILES ${pages} DESTINATION share/man/man${section})
endforeach()

if(STOKER_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

stoker_report_missing()
