# Programs and plug-ins that the Python tests use.
add_executable(without_io_uring without_io_uring.c)
add_library(mischief MODULE mischief.c)
add_executable(decode decode.c)
target_link_libraries(decode PRIVATE stoker_codec)
add_executable(table_column table_column.c)
target_link_libraries(table_column PRIVATE stoker_source)

# Each sanitizer must catch the fault that is planted for it.
if(STOKER_SANITIZE MATCHES thread)
    add_executable(planted_race planted_race.c)
    target_link_libraries(planted_race PRIVATE stoker_base)
    add_test(NAME planted_race COMMAND planted_race)
    set_tests_properties(planted_race PROPERTIES WILL_FAIL ON)
endif()
if(STOKER_SANITIZE MATCHES address)
    add_executable(planted_leak planted_leak.c)
    target_link_libraries(planted_leak PRIVATE system::criterion)
    add_test(NAME planted_leak COMMAND planted_leak)
    set_tests_properties(planted_leak PROPERTIES FAIL_REGULAR_EXPRESSION "${FAILURE_SIGNS}"
                                                 WILL_FAIL ON)
endif()
