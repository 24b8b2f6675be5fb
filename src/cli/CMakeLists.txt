file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(stoker ${sources})
target_link_libraries(stoker PRIVATE stoker_engine stoker_client)
install(TARGETS stoker RUNTIME DESTINATION bin)
