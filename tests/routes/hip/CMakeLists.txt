cmake_minimum_required(VERSION 3.25)
project(kernels CXX)

set(chips --offload-arch=gfx942:xnack- --offload-arch=gfx1100)
set_source_files_properties(saxpy.hip caller.hip callee.hip PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xhip)
add_compile_options(${chips} -Wall -Werror)

add_library(whole SHARED saxpy.hip)

add_library(helpers STATIC callee.hip)
set_target_properties(helpers PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(helpers PUBLIC -fgpu-rdc)

add_library(separate SHARED caller.hip)
target_link_libraries(separate PRIVATE helpers)
target_link_options(separate PRIVATE ${chips} -fgpu-rdc --hip-link -no-hip-rt)
