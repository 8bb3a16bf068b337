barewave_add_test(inspect_test barewave_inspect nlohmann_json::nlohmann_json PkgConfig::zlib PkgConfig::zstd)
target_compile_definitions(inspect_test PRIVATE
  FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures" BAREWAVE_COMMAND="$<TARGET_FILE:barewave_command>")
add_dependencies(inspect_test barewave_command)
