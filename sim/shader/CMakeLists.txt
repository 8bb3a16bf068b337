barewave_sources(sources . decode execute)
add_library(sim_shader STATIC ${sources})
target_include_directories(sim_shader PUBLIC ..)
target_link_libraries(sim_shader PRIVATE fmt::fmt)
# The host must round each operation as it is written, and lane loops must become vector code.
target_compile_options(sim_shader PRIVATE -ffp-contract=off -fno-math-errno -ftree-vectorize
                       -Wno-psabi)
# Their integer operations have the same names as the float ones.
set_source_files_properties(execute/scalar_alu.cpp execute/vector_integer.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
