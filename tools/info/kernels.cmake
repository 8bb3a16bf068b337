barewave_add_kernels(barewave_command SOURCES ${CMAKE_CURRENT_LIST_DIR}/probe.c
                     TARGETS gfx11-generic gfx12-generic)
