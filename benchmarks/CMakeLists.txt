# Each directory holds benchmark programs, which are built with the tests and run by hand.
find_package(benchmark REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
