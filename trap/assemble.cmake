# Run as a script: assembles SOURCE for CPU into OUTPUT.bin, and into OUTPUT.bytes for #include.

cmake_path(GET SOURCE PARENT_PATH directory)
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  ${LLVM_MC} -triple=amdgcn-amd-amdhsa -mcpu=${CPU} -filetype=obj --fatal-warnings
             -I ${directory} ${SOURCE} -o ${OUTPUT}.o)
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  ${LLVM_OBJCOPY} --dump-section .text=${OUTPUT}.bin ${OUTPUT}.o)

file(READ ${OUTPUT}.bin hex HEX)
string(REGEX REPLACE ".." "0x\\0," bytes ${hex})
file(WRITE ${OUTPUT}.bytes "${bytes}\n")
