# Language levels, warnings and output folders for every target.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE STOKER_BUILD_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

# No contraction: whether a*b+c is fused must not depend on the compiler, or pixels would.
set(flags -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral -ffp-contract=off
          -ffunction-sections -fdata-sections)
if(STOKER_WERROR)
    list(APPEND flags -Werror)
endif()
if(STOKER_SANITIZE)
    list(APPEND flags -fsanitize=${STOKER_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${STOKER_SANITIZE})
endif()
if(STOKER_SANITIZE MATCHES undefined)
    # Clang would stop at NULL + 0, the end of an empty list, which GCC and Clang both define. In
    # unrolled loops this check also takes it five times as long. ASan still sees each access.
    list(APPEND flags -fno-sanitize=pointer-overflow)
endif()
if(STOKER_SANITIZE MATCHES fuzzer AND NOT STOKER_FUZZ_DEEPLY)
    list(APPEND flags -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>")
add_link_options(LINKER:--as-needed LINKER:--gc-sections)

find_package(Threads REQUIRED)
