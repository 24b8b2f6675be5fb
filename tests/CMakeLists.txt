stoker_require(criterion PACKAGE libcriterion-dev HEADER criterion/criterion.h LIBRARIES criterion)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC PROJECT_FOLDER="${PROJECT_SOURCE_DIR}"
                                               BUILD_FOLDER="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC stoker_base system::criterion)
add_link_options(LINKER:--no-gc-sections) # nothing refers to a Criterion test
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# One Criterion program a layer, from unit/LAYER. Its runner crashes under ThreadSanitizer, and
# passes a test that leaks, so the leak report itself fails the run.
set(FAILURE_SIGNS "Sanitizer|runtime error|Tested: 0 ")
foreach(layer IN LISTS STOKER_LAYERS)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${layer}/*.c)
    if(sources AND NOT STOKER_SANITIZE MATCHES thread)
        add_executable(test_${layer} ${sources})
        target_link_libraries(test_${layer} PRIVATE stoker_${layer} stoker_io test_support)
        add_test(NAME ${layer} COMMAND test_${layer} --timeout 120)
        set_tests_properties(${layer} PROPERTIES FAIL_REGULAR_EXPRESSION "${FAILURE_SIGNS}")
    endif()
endforeach()

# Test programs that need more than that describe themselves.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
