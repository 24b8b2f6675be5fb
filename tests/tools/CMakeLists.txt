# Programs and plug-ins that the Python tests use.
add_executable(without_io_uring without_io_uring.c)
