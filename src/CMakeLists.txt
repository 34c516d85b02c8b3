# Each folder depends only on those before it. Only `llvm_folders` may include LLVM's headers.
set(core_folders support target ir lower wave opt select sched regalloc finalize)
set(llvm_folders import object driver)

function(add_folders library)
    list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    add_library(${library} STATIC ${sources})
    target_include_directories(${library} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

add_folders(swell_core ${core_folders})
