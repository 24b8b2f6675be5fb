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
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.c CONTENT "typedef int nothing;\n")
        stoker_module_for(${name} ${PROJECT_BINARY_DIR}/empty.c ${libraries})
        add_dependencies(system::${name} load_${name})
    else()
        target_link_libraries(system::${name} INTERFACE ${libraries})
    endif()
endfunction()

# stoker_optional_module(NAME SOURCE PACKAGE pkg HEADER h LIBRARY l): a module with code of its own,
# for the layer of this folder. Without the library it is left out.
function(stoker_optional_module name source)
    cmake_parse_arguments(arg "" "PACKAGE;HEADER;LIBRARY" "" ${ARGN})
    find_path(${name}_INCLUDE_DIR ${arg_HEADER})
    find_library(${name}_LIBRARY ${arg_LIBRARY})
    if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
        message(STATUS "Leaving out the ${name} module, which needs ${arg_PACKAGE}")
        return()
    endif()
    stoker_module_for(${name} ${source} ${${name}_LIBRARY})
    target_include_directories(load_${name} SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME layer)
    add_dependencies(stoker_${layer} load_${name})
endfunction()

function(stoker_module_for name source)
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
