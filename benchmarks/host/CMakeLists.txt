# What a launch costs the host, beside ROCr and HIP. Two runtimes cannot share a process, so each
# has a client program, and host_benchmark runs them in turn.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(host_harness STATIC harness.cpp)

add_executable(barewave_client barewave_client.cpp plans.cpp)
target_link_libraries(barewave_client PRIVATE host_harness barewave)

add_executable(host_benchmark main.cpp figures.cpp)
target_link_libraries(host_benchmark PRIVATE barewave fmt::fmt)
add_dependencies(host_benchmark barewave_client)

foreach(target IN LISTS BAREWAVE_TEST_TARGETS)
  barewave_add_code_object(${target}.co SOURCES kernels.c TARGET ${target})
  target_sources(host_benchmark PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.co)
endforeach()

add_custom_command(OUTPUT stripped.so DEPENDS barewave VERBATIM
                   COMMAND ${CMAKE_STRIP} -o stripped.so $<TARGET_FILE:barewave>)
target_sources(host_benchmark PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/stripped.so)

if(BAREWAVE_ROCM_PREFIX)
  add_executable(rocr_client rocr_client.cpp)
  add_executable(hip_client hip_client.cpp)
  target_link_libraries(rocr_client PRIVATE ${BAREWAVE_ROCM_PREFIX}/lib/libhsa-runtime64.so)
  target_link_libraries(hip_client PRIVATE ${BAREWAVE_ROCM_PREFIX}/lib/libamdhip64.so)
  target_include_directories(hip_client PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  foreach(client rocr_client hip_client)
    target_link_libraries(${client} PRIVATE host_harness)
    target_compile_options(${client} PRIVATE -idirafter ${BAREWAVE_ROCM_PREFIX}/include)
    target_link_options(${client} PRIVATE LINKER:--allow-shlib-undefined)
    add_dependencies(host_benchmark ${client})
  endforeach()
  target_compile_definitions(host_benchmark PRIVATE BAREWAVE_HAS_PEERS)
endif()
