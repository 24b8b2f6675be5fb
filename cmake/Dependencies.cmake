# The system's libraries. Configuring names all that are missing at once, with their packages.

# stoker_require(NAME PACKAGE pkg HEADER h [SUFFIX dir] [LIBRARIES l...] [ON_NEED]): the target
# system::NAME. With ON_NEED its users get only the headers, and the libraries are linked into the
# module that base/library.h loads.
function(stoker_require name)
    cmake_parse_arguments(arg "ON_NEED" "PACKAGE;HEADER;SUFFIX" "LIBRARIES" ${ARGN})
    find_path(${name}_INCLUDE_DIR ${arg_HEADER} PATH_SUFFIXES ${arg_SUFFIX})
    set(libraries)
    foreach(library IN LISTS arg_LIBRARIES)
        find_library(${library}_LIBRARY ${library})
        list(APPEND libraries ${${library}_LIBRARY})
    endforeach()

    add_library(system::${name} INTERFACE IMPORTED GLOBAL)
    if("${${name}_INCLUDE_DIR};${libraries}" MATCHES NOTFOUND)
        set_property(GLOBAL APPEND PROPERTY missing_names ${name})
        set_property(GLOBAL APPEND PROPERTY missing_packages ${arg_PACKAGE})
        return()
    endif()
    target_include_directories(system::${name} INTERFACE ${${name}_INCLUDE_DIR})
    if(arg_ON_NEED)
        stoker_module_for(${name} ${libraries})
        add_dependencies(system::${name} load_${name})
    else()
        target_link_libraries(system::${name} INTERFACE ${libraries})
    endif()
endfunction()

function(stoker_module_for name)
    set(source ${PROJECT_BINARY_DIR}/empty.c)
    file(CONFIGURE OUTPUT ${source} CONTENT "typedef int nothing;\n")
    add_library(load_${name} MODULE ${source})
    target_link_libraries(load_${name} PRIVATE -Wl,--no-as-needed ${ARGN})
    set_target_properties(load_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/stoker)
    install(TARGETS load_${name} LIBRARY DESTINATION lib/stoker)
endfunction()

function(stoker_report_missing)
    get_property(names GLOBAL PROPERTY missing_names)
    get_property(packages GLOBAL PROPERTY missing_packages)
    if(names)
        list(JOIN names ", " names)
        list(JOIN packages " " packages)
        message(FATAL_ERROR "These libraries or their headers are missing: ${names}. "
                            "On Debian or Ubuntu:\n  apt-get install ${packages}")
    endif()
endfunction()
