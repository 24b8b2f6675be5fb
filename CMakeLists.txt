cmake_minimum_required(VERSION 3.22)

# The Python package must know the version without a build, so it stands there.
file(STRINGS src/python/stoker/_version.py version)
string(REGEX MATCH "[0-9.]+" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/python/stoker/_version.py)
project(stoker VERSION ${version} DESCRIPTION "A fast data loader for vision models" LANGUAGES C CXX)

option(STOKER_TESTS "Build the C tests (needs Criterion)" OFF)
option(STOKER_WERROR "Treat warnings as errors" OFF)
set(STOKER_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
option(STOKER_FUZZ_DEEPLY "Instrument for long fuzzing, at the cost of compiling and running slowly" ON)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

foreach(layer IN LISTS STOKER_LAYERS)
    add_subdirectory(src/${layer})
endforeach()

if(STOKER_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

stoker_report_missing()
include(cmake/Packaging.cmake)
