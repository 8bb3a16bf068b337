# Compiles device code.

find_program(BAREWAVE_CLANG NAMES clang-19 REQUIRED)
find_program(BAREWAVE_LLD NAMES ld.lld-19 REQUIRED)
find_program(BAREWAVE_LLVM_MC NAMES llvm-mc-19 REQUIRED)
find_program(BAREWAVE_LLVM_OBJCOPY NAMES llvm-objcopy-19 REQUIRED)
