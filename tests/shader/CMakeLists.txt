barewave_add_test(shader_test sim_shader)
target_compile_definitions(shader_test PRIVATE
  LLVM_MC="${BAREWAVE_LLVM_MC}" LLVM_OBJCOPY="${BAREWAVE_LLVM_OBJCOPY}")

if(TARGET barewave_llvm)
  target_include_directories(shader_test SYSTEM PRIVATE ${BAREWAVE_LLVM_INCLUDE_DIR})
  target_link_libraries(shader_test PRIVATE ${BAREWAVE_LLVM_LIBRARY})
else()
  set_source_files_properties(decode_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
