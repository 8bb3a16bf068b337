barewave_add_test(shader_test sim_shader)
target_compile_definitions(shader_test PRIVATE
  LLVM_MC="${BAREWAVE_LLVM_MC}" LLVM_OBJCOPY="${BAREWAVE_LLVM_OBJCOPY}")
