// A descriptor, and no metadata.
.text
.globl plain
.p2align 8
.type plain, @function
plain:
  s_nop 0
  s_endpgm
.size plain, . - plain

.rodata
.p2align 6
.amdhsa_kernel plain
  .amdhsa_next_free_vgpr 41
  .amdhsa_next_free_sgpr 0
  .amdhsa_group_segment_fixed_size 1024
  .amdhsa_wavefront_size32 1
.end_amdhsa_kernel
