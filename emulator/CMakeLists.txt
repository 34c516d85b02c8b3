# Each folder depends only on those before it.
file(GLOB sources CONFIGURE_DEPENDS base/*.cpp machine/*.cpp isa/*.cpp checks/*.cpp run/*.cpp)
add_library(swell_emulator STATIC ${sources})
target_include_directories(swell_emulator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(swell_emulator SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
# The host must round where the GPU does, and lane loops are too slow without the vectoriser.
target_compile_options(swell_emulator PRIVATE -O2 -ffp-contract=off -fno-math-errno)

# Linked statically: test suites start the program thousands of times, and loading libLLVM would dominate.
llvm_map_components_to_libnames(llvm_libraries AMDGPUDisassembler AMDGPUDesc AMDGPUInfo MCDisassembler Object)
target_link_libraries(swell_emulator PUBLIC ${llvm_libraries})

find_package(PNG REQUIRED)
add_executable(swell-run cli/command_line.cpp cli/files.cpp cli/main.cpp)
target_link_libraries(swell-run PRIVATE swell_emulator PNG::PNG)
target_link_options(swell-run PRIVATE -Wl,--gc-sections)

option(SWELL_EMULATOR_FUZZERS "Build the emulator's libFuzzer targets, under the sanitizers" OFF)
if(SWELL_EMULATOR_FUZZERS)
    target_compile_options(swell_emulator PUBLIC -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
    target_link_options(swell_emulator PUBLIC -fsanitize=address,undefined)
    foreach(name case_file code_object instructions)
        add_executable(fuzz_${name} fuzz/${name}.cpp)
        target_link_libraries(fuzz_${name} PRIVATE swell_emulator)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
endif()
