# The stand-in for libamdhip64: the runtime, a thin library for each soname, and the auditor that has them loaded.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${SWELL_HIP_DIRECTORY})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS loading/exports.txt)
file(STRINGS loading/exports.txt lines REGEX "^[^#]")
string(REGEX MATCHALL "[^ ;]+" words "${lines}")
set(versions "swell { global: swell*;")
foreach(word ${words})
    if(word MATCHES "^hip_")
        string(APPEND versions "\n};\n${word} { global:")
    else()
        string(APPEND versions " ${word};")
        string(APPEND exports "EXPORT(${word})\n")
    endif()
endforeach()
file(CONFIGURE OUTPUT exports.map CONTENT "${versions}\nlocal: *; };\n")
file(CONFIGURE OUTPUT exports.inc CONTENT "${exports}")
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(swell_hip SHARED ${sources})
target_link_libraries(swell_hip PRIVATE swell_run_options ${CMAKE_DL_LIBS})
# Programs call it from their own destructors, so it is never unloaded and runs no destructor at exit.
target_link_options(swell_hip PRIVATE LINKER:--version-script=${version_script},--undefined-version,--no-undefined
    LINKER:--gc-sections,-Bsymbolic-functions,-z,nodelete,--wrap=__cxa_atexit)
# Its files are short and its headers long, so it is compiled as one.
set_target_properties(swell_hip PROPERTIES OUTPUT_NAME swell-hip LINK_DEPENDS ${version_script}
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(swell_hip_audit MODULE loading/audit.cpp)
target_link_options(swell_hip_audit PRIVATE LINKER:--as-needed)
set_target_properties(swell_hip_audit PROPERTIES OUTPUT_NAME swell-hip-audit)

set(libraries swell_hip swell_hip_audit)
foreach(abi 5 6 7)
    add_library(swell_hip${abi} SHARED loading/soname.cpp)
    target_compile_definitions(swell_hip${abi} PRIVATE HIP_ABI_VERSION=${abi})
    target_compile_options(swell_hip${abi} PRIVATE -O0)
    target_include_directories(swell_hip${abi} PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(swell_hip${abi} PRIVATE swell_hip)
    target_link_options(swell_hip${abi} PRIVATE
        LINKER:--version-script=${version_script},--undefined-version,--auxiliary=$<TARGET_SONAME_FILE_NAME:swell_hip>)
    set_target_properties(swell_hip${abi} PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.${abi}
        INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON LINK_DEPENDS ${version_script})
    list(APPEND libraries swell_hip${abi})
endforeach()
set(unversioned ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libamdhip64.so)
add_custom_command(TARGET swell_hip7 POST_BUILD BYPRODUCTS ${unversioned}
    COMMAND ${CMAKE_COMMAND} -E create_symlink libamdhip64.so.7 ${unversioned})

add_custom_target(swell_hip_libraries DEPENDS ${libraries})
set(SWELL_HIP_LIBRARIES ${libraries} CACHE INTERNAL "")
