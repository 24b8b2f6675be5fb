# Each folder of src/ is a layer, and may include only those before it.
set(STOKER_LAYERS base io config source sampler kernel codec sample transform ring core engine client cli host)

# stoker_layer(NAME [library...]): the static library stoker_NAME, from the sources of this folder
# and those below it. Files named *_avx2.c and *_avx512.c get that instruction set, on x86-64 only.
function(stoker_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
    list(FILTER sources EXCLUDE REGEX "_module\\.c$") # see stoker_optional_module
    set(avx2 ${sources})
    set(avx512 ${sources})
    list(FILTER avx2 INCLUDE REGEX "_avx2\\.c$")
    list(FILTER avx512 INCLUDE REGEX "_avx512\\.c$")
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        set(v3 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -mmovbe)
        set(v4 ${v3} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2
               -mavx512vnni)
        # The user's -march=native must not widen the vectors of code that is written for both.
        set_source_files_properties(${avx2} PROPERTIES COMPILE_OPTIONS "${v3};-mno-avx512f")
        set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS "${v4}")
    else()
        list(FILTER sources EXCLUDE REGEX "_avx(2|512)\\.c$")
    endif()
    add_library(stoker_${name} STATIC ${sources})
    target_link_libraries(stoker_${name} PUBLIC ${ARGN})
    # Sanitized builds are unoptimised, which halves their time, but for the loops over bytes.
    if(STOKER_SANITIZE AND name MATCHES "^(base|kernel|codec|core)$")
        target_compile_options(stoker_${name} PRIVATE -O1)
    endif()
endfunction()
