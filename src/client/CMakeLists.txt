stoker_require(dlpack PACKAGE libdlpack-dev HEADER dlpack/dlpack.h)
stoker_layer(client stoker_base system::dlpack ${CMAKE_DL_LIBS})

# The same code as a shared library. It takes only the parts of base that never end the process,
# and no sanitizer, since it is loaded by programs that have none.
get_target_property(sources stoker_client SOURCES)
set(base_sources ../base/error.c ../base/tensor.c ../base/text_utf8.c ../base/url.c)
add_library(libstoker SHARED ${sources} ${base_sources})
target_compile_options(libstoker PRIVATE -fno-sanitize=all)
target_link_options(libstoker PRIVATE -fno-sanitize=all LINKER:--no-undefined)
target_link_libraries(libstoker PRIVATE system::dlpack Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(libstoker INTERFACE $<INSTALL_INTERFACE:include>)
set_target_properties(libstoker PROPERTIES OUTPUT_NAME stoker EXPORT_NAME stoker SOVERSION 0)

# Always bin/ and lib/, as in the build tree: that is how the halves find each other.
install(TARGETS libstoker EXPORT stoker LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/stoker DESTINATION include)
install(EXPORT stoker NAMESPACE stoker:: FILE stokerConfig.cmake DESTINATION lib/cmake/stoker)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(stokerConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(stoker.pc.in stoker.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stokerConfigVersion.cmake DESTINATION lib/cmake/stoker)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stoker.pc DESTINATION lib/pkgconfig)
