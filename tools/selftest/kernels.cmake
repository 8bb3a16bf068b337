barewave_add_kernels(barewave_command SOURCES ${CMAKE_CURRENT_LIST_DIR}/selftest.c
                     TARGETS gfx11-generic gfx12-generic)
barewave_add_kernels(barewave_command SOURCES ${CMAKE_CURRENT_LIST_DIR}/selftest.c
                     TARGETS gfx11-generic gfx12-generic
                     NAME selftest_wave64_kernels OPTIONS -mwavefrontsize64)
