# Builds `target`, which defines trap_handler_code(), from the handlers' sources in `directory`.
function(barewave_add_trap_library target directory)
  set(output_directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.code)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/assemble.cmake)
  file(MAKE_DIRECTORY ${output_directory})
  add_library(${target} STATIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/driver ${output_directory})

  foreach(isa gfx11 gfx12)
    set(output ${output_directory}/${isa})
    add_custom_command(OUTPUT ${output}.bytes ${output}.bin BYPRODUCTS ${output}.o VERBATIM
      DEPENDS ${directory}/${isa}.s ${directory}/handler.inc ${directory}/record.inc ${script}
      COMMAND ${CMAKE_COMMAND} -DLLVM_MC=${BAREWAVE_LLVM_MC} -DLLVM_OBJCOPY=${BAREWAVE_LLVM_OBJCOPY}
              -DSOURCE=${directory}/${isa}.s -DCPU=${isa}00 -DOUTPUT=${output} -P ${script}
      COMMENT "Assembling the ${isa} trap handler")
    target_sources(${target} PRIVATE ${output}.bytes)
  endforeach()
endfunction()

barewave_add_trap_library(barewave_trap ${CMAKE_CURRENT_SOURCE_DIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/barewave_trap.code/gfx11.bin
              ${CMAKE_CURRENT_BINARY_DIR}/barewave_trap.code/gfx12.bin
        DESTINATION ${CMAKE_INSTALL_DATADIR}/barewave/trap)
