# A bare client of the simulated GPU, with no kernel or driver between, for tests and benchmarks.

set(code_objects)
foreach(target IN LISTS BAREWAVE_TEST_TARGETS)
  barewave_add_code_object(${target}.co SOURCES kernels.c handlers.S TARGET ${target})
  list(APPEND code_objects ${target}.co)
endforeach()

barewave_sources(sources .)
add_library(sim_rig STATIC ${sources} ${code_objects})
target_include_directories(sim_rig PUBLIC ..)
target_compile_definitions(sim_rig PRIVATE CODE_DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(sim_rig PUBLIC sim_gpu PRIVATE PkgConfig::elf)
