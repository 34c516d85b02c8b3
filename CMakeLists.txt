cmake_minimum_required(VERSION 3.25)
project(swell VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(SWELL_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${SWELL_WERROR}>:-Werror>)

# These two apply to the compiler, not to the emulator. ./dev build sets them.
option(SWELL_LTO "Optimise the compiler at link time" OFF)
set(SWELL_PROFILE "" CACHE STRING "`generate` to instrument the compiler, or the profile to optimise it for")
add_library(swell_tuning INTERFACE)
if(SWELL_LTO)
    target_compile_options(swell_tuning INTERFACE -flto=thin)
    target_link_options(swell_tuning INTERFACE -flto=thin LINKER:--thinlto-cache-dir=${PROJECT_BINARY_DIR}/lto-cache)
endif()
if(SWELL_PROFILE STREQUAL "generate")
    target_compile_options(swell_tuning INTERFACE -fprofile-generate)
    target_link_options(swell_tuning INTERFACE -fprofile-generate)
elseif(SWELL_PROFILE)
    # A function that has changed since the profile was made is just compiled without it.
    target_compile_options(swell_tuning INTERFACE -fprofile-use=${SWELL_PROFILE} -Wno-backend-plugin)
    # Most code runs once, from a cold cache. Packing the hot parts of functions together saves misses and faults.
    target_link_options(swell_tuning INTERFACE
        LINKER:-z,keep-text-section-prefix LINKER:-mllvm,-enable-split-machine-functions)
endif()

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)
add_subdirectory(src)
add_subdirectory(emulator)
add_subdirectory(tools)
