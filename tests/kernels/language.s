// from_assembly(int* out, int value), with metadata.
.text
.globl from_assembly
.p2align 8
.type from_assembly, @function
from_assembly:
  s_load_b64 s[2:3], s[0:1], 0
  s_load_b32 s4, s[0:1], 8
  v_lshlrev_b32 v1, 2, v0
  s_waitcnt 0
  v_add_nc_u32 v0, s4, v0
  global_store_b32 v1, v0, s[2:3]
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel from_assembly
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_count 15
  .amdhsa_kernarg_size 12
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 16
  .amdhsa_wavefront_size32 1
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: from_assembly
    .symbol: from_assembly.kd
    .kernarg_segment_size: 12
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 16
    .vgpr_count: 2
    .max_flat_workgroup_size: 64
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 4, .value_kind: by_value}
.end_amdgpu_metadata
