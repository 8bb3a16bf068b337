barewave_add_kernels(barewave_command NAME bench_kernels SOURCES bench/count.c
                     TARGETS gfx11-generic gfx12-generic)
# The rest of the command is optimised for its build time, but a launch is partly inline.
set_source_files_properties(bench/rig.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
