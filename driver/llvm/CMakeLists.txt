# barewave::llvm is built on the LLVM that the device compiler belongs to, if its headers are there.
file(REAL_PATH ${BAREWAVE_CLANG} clang)
cmake_path(GET clang PARENT_PATH llvm_bin)
find_path(BAREWAVE_LLVM_INCLUDE_DIR llvm/MC/MCContext.h HINTS ${llvm_bin}/../include NO_DEFAULT_PATH)
find_library(BAREWAVE_LLVM_LIBRARY LLVM HINTS ${llvm_bin}/../lib NO_DEFAULT_PATH)
if(NOT BAREWAVE_LLVM_INCLUDE_DIR OR NOT BAREWAVE_LLVM_LIBRARY)
  message(STATUS "LLVM's development files were not found: barewave::llvm will not be built")
  return()
endif()

barewave_sources(sources .)
add_library(barewave_llvm SHARED ${sources})
add_library(barewave::llvm ALIAS barewave_llvm)
target_include_directories(barewave_llvm PRIVATE ..)
target_include_directories(barewave_llvm SYSTEM PRIVATE ${BAREWAVE_LLVM_INCLUDE_DIR})
target_link_libraries(barewave_llvm PUBLIC barewave PRIVATE ${BAREWAVE_LLVM_LIBRARY} fmt::fmt)
target_compile_definitions(barewave_llvm INTERFACE $<BUILD_INTERFACE:BAREWAVE_HAS_LLVM>)
set_target_properties(barewave_llvm PROPERTIES
  OUTPUT_NAME barewave-llvm EXPORT_NAME llvm
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
