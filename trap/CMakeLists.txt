add_library(barewave_trap STATIC embed.cpp)
target_include_directories(barewave_trap PRIVATE ../driver ../include ${CMAKE_CURRENT_BINARY_DIR})

foreach(isa gfx11 gfx12)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${isa})
  add_custom_command(OUTPUT ${output}.bytes ${output}.bin BYPRODUCTS ${output}.o VERBATIM
    DEPENDS ${isa}.s handler.inc record.inc assemble.cmake
    COMMAND ${CMAKE_COMMAND} -DLLVM_MC=${BAREWAVE_LLVM_MC} -DLLVM_OBJCOPY=${BAREWAVE_LLVM_OBJCOPY}
            -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${isa}.s -DCPU=${isa}00 -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/assemble.cmake
    COMMENT "Assembling the ${isa} trap handler")
  target_sources(barewave_trap PRIVATE ${output}.bytes)
endforeach()
