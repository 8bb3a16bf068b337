# The simulated kernel, through raw system calls and without the driver.
barewave_test_program(kfd_test GTest::gtest_main sim_kfd_headers PkgConfig::drm barewave_hsakmt)
target_sources(kfd_test PRIVATE ${PROJECT_SOURCE_DIR}/sim/machine/options.cpp)
target_compile_definitions(kfd_test PRIVATE BAREWAVE_COMMAND="$<TARGET_FILE:barewave_command>")
add_dependencies(kfd_test barewave_command)
barewave_add_sim_test(kfd_test "" $<TARGET_FILE:kfd_test>)
