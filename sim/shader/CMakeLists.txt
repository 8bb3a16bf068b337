barewave_sources(sources . decode execute)
add_library(sim_shader STATIC ${sources})
target_include_directories(sim_shader PUBLIC ..)
target_link_libraries(sim_shader PRIVATE fmt::fmt)
