# How fast the simulated GPU is; see docs/simulator.md.

find_package(benchmark REQUIRED)

add_executable(simulator_speed speed.cpp)
target_link_libraries(simulator_speed PRIVATE sim_rig benchmark::benchmark_main)
set_target_properties(simulator_speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
