barewave_add_test(run_test nlohmann_json::nlohmann_json)
add_dependencies(run_test barewave_command)
barewave_add_code_object(kernels.co SOURCES kernels.c TARGET gfx1201)
target_sources(run_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernels.co)
target_compile_definitions(run_test PRIVATE
  COMMAND="$<TARGET_FILE:barewave_command>" DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}"
  $<$<TARGET_EXISTS:barewave_llvm>:BAREWAVE_HAS_LLVM>)
