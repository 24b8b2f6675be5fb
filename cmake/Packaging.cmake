# What is installed besides the programs, and the Debian package.

# The build tree is laid out like an installed one, so the executable finds its presets in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/stoker)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/etc/presets ${PROJECT_BINARY_DIR}/share/stoker/presets SYMBOLIC)
install(DIRECTORY etc/presets DESTINATION share/stoker)

# A wheel's prefix is inside the package. man and the shells look in the environment's.
set(share share)
if(SKBUILD)
    set(share ${SKBUILD_DATA_DIR}/share)
endif()
foreach(section 1 3 7)
    file(GLOB pages CONFIGURE_DEPENDS man/*.${section})
    install(FILES ${pages} DESTINATION ${share}/man/man${section})
endforeach()
install(FILES etc/completions/stoker.bash DESTINATION ${share}/bash-completion/completions RENAME stoker)
install(FILES etc/completions/_stoker DESTINATION ${share}/zsh/site-functions)

# Where Debian's Python and zsh look. Only the Debian package has this component.
install(DIRECTORY src/python/stoker DESTINATION lib/python3/dist-packages COMPONENT debian
        EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE PATTERN __main__.py EXCLUDE)
install(FILES etc/completions/_stoker DESTINATION share/zsh/vendor-completions COMPONENT debian
        EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} stoker ALL /
                                 ${PROJECT_BINARY_DIR} stoker debian /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Stoker project")
set(CPACK_PACKAGE_DESCRIPTION
    "Reads image data sets as they are, applies torchvision's transforms natively,\n\
and hands batches to a training job through a pipe or shared memory.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, python3-numpy")
include(CPack)
