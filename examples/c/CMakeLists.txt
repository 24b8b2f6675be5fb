# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_STOKER_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(mean_pixel C)

find_package(stoker 0.1 REQUIRED)
add_executable(mean_pixel mean_pixel.c)
target_link_libraries(mean_pixel PRIVATE stoker::stoker)
