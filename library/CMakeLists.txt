# Both libraries hold their own copy of LLVM and show only the C interface, so they can share a process with another.
add_library(swell_interface OBJECT swell.cpp)
set_target_properties(swell_interface PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(swell_interface PRIVATE include)
target_link_libraries(swell_interface PUBLIC swell_compiler)

add_library(swell_shared SHARED)
target_link_libraries(swell_shared PRIVATE swell_interface)
target_link_options(swell_shared PRIVATE
    LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(swell_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# An archive has no list of exports, so everything is linked into one object, whose other symbols are made local. Its
# section groups are dissolved, or the user's linker would discard those that the program has too.
add_executable(swell_merged)
target_link_libraries(swell_merged PRIVATE swell_interface)
target_link_options(swell_merged PRIVATE -r -nostdlib LINKER:--force-group-allocation)
set_target_properties(swell_merged PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} SUFFIX .o)
add_custom_command(OUTPUT libswell.o DEPENDS swell_merged VERBATIM
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --strip-debug --wildcard --keep-global-symbol=swell_*
            $<TARGET_FILE:swell_merged> libswell.o)
add_library(swell_static STATIC libswell.o)
target_link_libraries(swell_static INTERFACE stdc++ m)
set_target_properties(swell_static PROPERTIES LINKER_LANGUAGE C)

foreach(kind shared static)
    target_include_directories(swell_${kind} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    set_target_properties(swell_${kind} PROPERTIES OUTPUT_NAME swell EXPORT_NAME ${kind}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    add_library(swell::${kind} ALIAS swell_${kind})
endforeach()
