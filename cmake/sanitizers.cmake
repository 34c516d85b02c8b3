# The `sanitized` preset: everything under the address and undefined-behaviour sanitizers.
option(SWELL_SANITIZE "Build under the sanitizers, with the libFuzzer targets" OFF)
if(SWELL_SANITIZE)
    # LLVM's archives are not instrumented, so their objects would fail the checks of dynamic types.
    set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
    # Without the assertions, an index past a vector's size but within its capacity would go unnoticed.
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    # The tests start the commands thousands of times, and relocating the sanitizers' tables would be most of each run.
    add_compile_options(${sanitizers} -fno-pie)
    add_link_options(${sanitizers} -no-pie -static-libstdc++)
endif()

# Shortens the sanitized build. The others go without, so that tools can use their compile commands.
function(precompile_when_sanitized target)
    if(SWELL_SANITIZE)
        target_precompile_headers(${target} PRIVATE <algorithm> <map> <optional> <unordered_map> ${ARGN})
    endif()
endfunction()

# Has the sources that match the patterns tell libFuzzer which way they went. All of them would slow the tests.
function(guide_fuzzers_through)
    if(SWELL_SANITIZE)
        file(GLOB sources ${ARGN})
        set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS
            -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
    endif()
endfunction()

# Makes fuzz_NAME from fuzz/NAME.cpp, for each name. They are built only on request.
function(add_fuzzers library)
    if(SWELL_SANITIZE)
        foreach(name ${ARGN})
            add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/${name}.cpp)
            target_link_libraries(fuzz_${name} PRIVATE ${library})
            target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
        endforeach()
    endif()
endfunction()
