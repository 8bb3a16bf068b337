if(TARGET barewave_llvm)
  barewave_add_device_test(llvm_test barewave_llvm)
  barewave_add_kernels(llvm_test SOURCES failing.c TARGETS ${BAREWAVE_TEST_TARGETS})
  barewave_add_kernels(llvm_test NAME lineless_kernels SOURCES failing.c
                       TARGETS ${BAREWAVE_TEST_TARGETS} OPTIONS -g0)
endif()
