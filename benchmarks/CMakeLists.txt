# Each directory is one benchmark.
file(GLOB benchmarks CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(benchmark IN LISTS benchmarks)
  cmake_path(GET benchmark PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
