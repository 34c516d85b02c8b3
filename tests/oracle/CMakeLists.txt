# LLVM's own readers, as the judge of swell's.
add_executable(reader-oracle main.cpp normalise.cpp)
target_include_directories(reader-oracle SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(reader-oracle PRIVATE swell_front LLVM)
set_target_properties(reader-oracle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
if(SWELL_LTO)
    target_link_options(reader-oracle PRIVATE LINKER:--lto-O0,--lto-CGO0)
endif()
