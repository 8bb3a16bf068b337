// Kernels whose descriptors are written out as numbers, so that a test knows each bit of them.
.macro kernel name, properties
  .text
  .p2align 8
  .type \name,@function
\name:
  s_endpgm
  .fill 128, 4, 0xbf9f0000  // s_code_end

  .rodata
  .p2align 6
  .globl \name\().kd
  .protected \name\().kd
  .type \name\().kd,@object
\name\().kd:
  .long 1000, 0, 16, 0  // LDS, scratch and argument bytes
  .quad \name@rel64 - \name\().kd
  .fill 5, 4, 0
  .long 0x00000010, 0x600f0001, 0x00000084  // RSRC3, RSRC1, RSRC2
  .long \properties, 0
  .size \name\().kd, 64
.endm

kernel narrow, 0x408  // The arguments' address, and wave32
kernel wide, 0x008
