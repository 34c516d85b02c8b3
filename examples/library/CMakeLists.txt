cmake_minimum_required(VERSION 3.25)
project(compile C)

set(SWELL_GIT_URL "" CACHE STRING "Build swell from this repository instead of using an installed copy")
if(SWELL_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(swell GIT_REPOSITORY ${SWELL_GIT_URL} GIT_TAG HEAD)
    FetchContent_MakeAvailable(swell)
else()
    find_package(swell 0.1 REQUIRED)
endif()

add_executable(compile compile.c)
target_link_libraries(compile PRIVATE swell::static) # or swell::shared
