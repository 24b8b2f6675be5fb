stoker_require(dlpack PACKAGE libdlpack-dev HEADER dlpack/dlpack.h)
stoker_layer(client stoker_base system::dlpack ${CMAKE_DL_LIBS})

# The same code as a shared library, which exports what stoker.h declares and needs only libc.
add_library(libstoker SHARED $<TARGET_OBJECTS:stoker_client>)
target_link_libraries(libstoker PRIVATE stoker_base ${CMAKE_DL_LIBS})
target_link_options(libstoker PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(libstoker INTERFACE $<INSTALL_INTERFACE:include>)
set_target_properties(libstoker PROPERTIES OUTPUT_NAME stoker EXPORT_NAME stoker SOVERSION 0
                                           LINKER_LANGUAGE C)

# Always bin/ and lib/, as in the build tree: that is how the halves find each other.
install(TARGETS libstoker EXPORT stoker LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/stoker DESTINATION include)
install(EXPORT stoker NAMESPACE stoker:: FILE stokerConfig.cmake DESTINATION lib/cmake/stoker)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(stokerConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(stoker.pc.in stoker.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stokerConfigVersion.cmake DESTINATION lib/cmake/stoker)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/stoker.pc DESTINATION lib/pkgconfig)
