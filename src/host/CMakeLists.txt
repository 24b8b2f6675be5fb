# The engine as a library, for the Python package alone. A sanitizer's runtime can't be loaded into
# an interpreter that has none.
if(STOKER_SANITIZE)
    return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(stoker_python MODULE ${sources} ../cli/link/engine_end.c ../cli/link/local_loader.c
            ../cli/link/serve.c)
target_link_libraries(stoker_python PRIVATE stoker_engine stoker_client)
target_link_options(stoker_python PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS stoker_python LIBRARY DESTINATION lib)
