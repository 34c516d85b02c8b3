# Each folder depends only on those before it.
file(GLOB sources CONFIGURE_DEPENDS base/*.cpp machine/*.cpp isa/*.cpp checks/*.cpp run/*.cpp)
add_library(swell_emulator STATIC ${sources})
target_include_directories(swell_emulator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(swell_emulator SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
# The host must round where the GPU does, and lane loops are too slow without the vectoriser.
target_compile_options(swell_emulator PRIVATE $<$<NOT:$<BOOL:${SWELL_SANITIZE}>>:-O2> -ffp-contract=off -fno-math-errno)

# Linked statically: test suites start the program thousands of times, and loading libLLVM would dominate.
llvm_map_components_to_libnames(llvm_libraries AMDGPUDisassembler AMDGPUDesc AMDGPUInfo MCDisassembler Object)
target_link_libraries(swell_emulator PUBLIC ${llvm_libraries})

find_package(PNG REQUIRED)
add_executable(swell-run cli/command_line.cpp cli/files.cpp cli/main.cpp)
target_link_libraries(swell-run PRIVATE swell_emulator PNG::PNG)
target_link_options(swell-run PRIVATE -Wl,--gc-sections)

precompile_when_sanitized(swell_emulator <cmath> <functional> machine/wave.h)
guide_fuzzers_through(run/cases.cpp run/code_object.cpp run/json_reader.cpp run/metadata.cpp run/kernel*.cpp
    isa/decoder.cpp isa/legality.cpp isa/syntax.cpp)
add_fuzzers(swell_emulator case_file code_object instructions)
