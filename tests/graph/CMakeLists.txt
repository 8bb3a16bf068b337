barewave_add_device_test(graph_test)
barewave_add_owner_machines(graph_test "*")
barewave_add_kernels(graph_test SOURCES ../support/basic.c TARGETS gfx11-generic gfx12-generic)
