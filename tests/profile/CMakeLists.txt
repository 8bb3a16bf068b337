barewave_add_device_test(profile_test nlohmann_json::nlohmann_json)
barewave_add_kernels(profile_test SOURCES counted.S TARGETS gfx11-generic gfx12-generic)
# One of its WGPs in each engine is harvested.
barewave_add_sim_test(profile_test.gfx1102 "--gpu gfx1102" $<TARGET_FILE:profile_test>)
