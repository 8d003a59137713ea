cmake_minimum_required(VERSION 3.18)
project(sweep LANGUAGES C)

find_package(hamjac REQUIRED)
add_executable(sweep sweep.c)
target_link_libraries(sweep PRIVATE hamjac::hamjac)
