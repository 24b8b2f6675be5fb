# Plain programs for ThreadSanitizer, under which Criterion's runner crashes.
add_executable(race_registry registry.c)
target_link_libraries(race_registry PRIVATE stoker_transform)
target_include_directories(race_registry PRIVATE ..)
add_test(NAME race_registry COMMAND race_registry)
