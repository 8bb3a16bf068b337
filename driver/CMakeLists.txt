# A versioned library that exports the public API and nothing else.
function(barewave_shared_library target)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  target_link_options(${target} PRIVATE LINKER:--gc-sections LINKER:-Bsymbolic-functions
                      LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
endfunction()

# What knows the hardware's formats and touches no GPU. The command's readers share it.
barewave_sources(format_sources arch packets)
add_library(barewave_formats OBJECT ${format_sources})

# Only what launches run through is optimised for speed. The rest is optimised for size.
barewave_sources(driver_sources kfd loader device memory queue graph fault profile api)
set(launch_sources ${driver_sources})
set(launch_path "/(graph/.*|api/(queue|graph)|queue/(.*writer|arguments|completion|dispatch|history|queue_state|shader_registers))[.]cpp$")
list(FILTER launch_sources INCLUDE REGEX ${launch_path})
list(FILTER driver_sources EXCLUDE REGEX ${launch_path})

add_library(barewave_driver OBJECT ${driver_sources})
target_include_directories(barewave_driver SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR})
target_include_directories(barewave_driver PUBLIC ${PROJECT_SOURCE_DIR}/kernels)
target_compile_definitions(barewave_driver PRIVATE MSGPACK_NO_BOOST)
target_link_libraries(barewave_driver PUBLIC
  barewave_hsakmt PkgConfig::drm PkgConfig::elf PkgConfig::zstd PkgConfig::zlib
  nlohmann_json::nlohmann_json Threads::Threads barewave_trap)

add_library(barewave_launch OBJECT ${launch_sources})
target_link_libraries(barewave_launch PUBLIC barewave_driver)
target_compile_options(barewave_formats PRIVATE $<$<CONFIG:Release>:-Os>)
target_compile_options(barewave_driver PRIVATE $<$<CONFIG:Release>:-Os>)

set(parts barewave_formats barewave_driver barewave_launch)
foreach(part IN LISTS parts)
  target_include_directories(${part} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${part} PRIVATE -ffunction-sections -fdata-sections)
  target_link_libraries(${part} PUBLIC fmt::fmt)
endforeach()

add_library(barewave SHARED)
add_library(barewave::barewave ALIAS barewave)
target_link_libraries(barewave PRIVATE ${parts})
barewave_shared_library(barewave)
target_compile_features(barewave PUBLIC cxx_std_20)
target_include_directories(barewave PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# The same code with nothing hidden, for unit tests and fuzzers.
add_library(barewave_internal STATIC EXCLUDE_FROM_ALL)
target_link_libraries(barewave_internal PUBLIC ${parts})

add_subdirectory(inspect)
add_subdirectory(llvm)
